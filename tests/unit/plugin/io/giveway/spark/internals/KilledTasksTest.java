package io.giveway.spark.internals;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

final class KilledTasksTest {
  private final Set<Integer> liveStages = new HashSet<>();
  private final KilledTasks killed = new KilledTasks(liveStages::contains);

  @Test
  void aTaskIsKnownByBothItsStageAndItsPartition() {
    killed.add(1, 2);
    assertTrue(killed.contains(1, 2));
    assertFalse(killed.contains(1, 3));
    assertFalse(killed.contains(2, 2));
  }

  @Test
  void noNumberOfLaterKillsPushesOutATaskWhoseStageMayRun() {
    liveStages.add(0);
    for (int partition = 0; partition < 100_000; partition++) killed.add(0, partition);
    for (int stage = 1; stage < 100_000; stage++) killed.add(stage, 0);
    assertTrue(killed.contains(0, 0));
    assertTrue(killed.contains(0, 99_999));
  }

  @Test
  void theTasksOfAStageThatHasEndedGoAtTheNextKill() {
    liveStages.add(1);
    killed.add(1, 0);
    liveStages.clear();
    killed.add(2, 0);
    assertFalse(killed.contains(1, 0));
  }
}
