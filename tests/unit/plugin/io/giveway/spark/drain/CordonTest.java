package io.giveway.spark.drain;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.giveway.spark.drain.Drain.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Drains on a cordoned host, which may be held for days. */
final class CordonTest {
  private final FakeSpark spark = new FakeSpark();
  private final List<Object> seen = new ArrayList<>();

  @BeforeEach
  void cordon() {
    spark.order.with("cordoned", true);
    spark.leaveWithTheNode();
    spark.holdUntil(600_000);
  }

  @Test
  void anEmptiedExecutorIsReplacedButAsksForNoPeerAndMayBeLost() {
    spark.cache(100);
    spark.at(5_000, () -> {
      seen.add(spark.reclaim.peersNeeded());
      spark.peerRoom.put("2", 1000L);
    });
    spark.at(300_000,
        ()
            -> seen.addAll(Arrays.asList(spark.withheld, spark.mapsSpared,
                spark.reclaim.awaitsReplacement(), spark.reclaim.peersNeeded())));
    spark.at(400_000, () -> spark.active = false);
    assertEquals(0, spark.expectStay("recalled", "").number("lost_bytes"));
    assertEquals(Arrays.asList(1, 1, true, true, 0), seen);
  }

  @Test
  void itWorksAgainWhileItsApplicationGetsNowhereWithoutIt() {
    spark.at(30_000, () -> spark.needed = true);
    spark.at(31_000, () -> {
      seen.add(spark.withheld);
      spark.cache(100);
      spark.peerRoom.put("2", 1000L); // which Spark may have excluded for the task that waits
    });
    spark.at(100_000, () -> {
      seen.add(spark.withheld);
      spark.needed = false;
    });
    spark.at(102_000, () -> seen.add(spark.withheld));
    assertEquals(100, spark.expectEnd().number("moved_bytes"));
    assertEquals(Arrays.asList(0, 0, 1), seen);
  }

  @Test
  void itWorksAgainEvenWhileItsDataAwaitsRoom() {
    spark.cache(100);
    spark.peerRoom.put("2", 1L);
    spark.in(Step.AWAIT_ROOM, () -> spark.needed = true);
    spark.at(2_000, () -> {
      seen.add(spark.withheld);
      spark.needed = false;
      spark.peerRoom.put("2", 1000L);
    });
    spark.expectEnd();
    assertEquals(Arrays.asList(0), seen);
  }

  @ParameterizedTest
  @EnumSource(Step.class)
  void itIsCalledOffInEveryStepWhenTheCordonIsLifted(Step step) {
    spark.cache(100);
    spark.at(5_000, () -> spark.peerRoom.put("2", 1L));
    spark.at(20_000, () -> spark.peerRoom.put("2", 1000L));
    spark.in(step, () -> spark.onLeavingNode = spark.held = false);
    spark.expectStay("recalled", "the cordon no longer applies");
  }
}
