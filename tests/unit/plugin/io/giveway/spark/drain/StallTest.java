package io.giveway.spark.drain;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

final class StallTest {
  private final Stall stall = new Stall();
  private long nowMs;
  private boolean tasksWait = true;
  private int withheld = 1;
  private int busyThere;
  private int peers;
  private int busyPeers;

  /** Looks once a second. */
  private boolean after(int seconds) {
    boolean stalled = false;
    for (int second = 0; second < seconds; second++) {
      Stall.Look look = new Stall.Look();
      look.tasksWait = tasksWait;
      look.executors = withheld + peers;
      look.busyExecutors = busyThere + busyPeers;
      look.peers = peers;
      look.busyPeers = busyPeers;
      stalled = stall.isShownBy(look, nowMs += 1000);
    }
    return stalled;
  }

  @Test
  void tasksThatWaitWhileNoneRunsAreAStall() {
    assertFalse(after(30));
    assertTrue(after(1));
  }

  @Test
  void idlenessAndWorkAreNot() {
    tasksWait = false;
    assertFalse(after(100));
    tasksWait = true;
    busyThere = 1;
    assertFalse(after(100));
  }

  @Test
  void theManagerHasTwoMinutesToFillTheHost() {
    for (; withheld <= 6; withheld++) assertFalse(after(20));
    assertTrue(after(1));
    withheld++;
    assertTrue(after(1));
  }

  @Test
  void onlyTheFirstJobWaitsUntilAPeerComes() {
    assertTrue(after(31));
    tasksWait = false;
    assertTrue(after(100));
    peers = 1;
    assertFalse(after(1));
  }

  @Test
  void aPeerThatTakesNoTaskIsNoHelp() {
    peers = 1;
    assertTrue(after(31));
    busyPeers = 1;
    assertFalse(after(1));
  }

  @Test
  void aLaterCordonStartsAfresh() {
    assertTrue(after(31));
    nowMs += 3_600_000;
    assertFalse(after(1));
  }
}
