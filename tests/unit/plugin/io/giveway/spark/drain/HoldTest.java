package io.giveway.spark.drain;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.giveway.spark.common.Message;
import io.giveway.spark.drain.Drain.Step;
import java.util.Collections;
import org.junit.jupiter.api.Test;

/** Drains whose orders keep the emptied executor alive. */
final class HoldTest {
  private static final long HALF_AN_HOUR_MS = 1_800_000;

  private final FakeSpark spark = new FakeSpark();

  @Test
  void anEmptiedExecutorWaitsPastTheDeadlineAndEndsAsSoonAsItIsLetGo() {
    spark.holdUntil(HALF_AN_HOUR_MS);
    spark.running.add(7L);
    spark.peerRoom.put("2", 1000L);
    spark.mapOutput(100);
    spark.at(900, () -> assertNull(spark.reclaim.readyForMs()));
    spark.at(1_000, spark.running::clear);
    spark.at(601_100, () -> {
      assertEquals(600_000, spark.reclaim.readyForMs()); // after one pause for readers
      assertEquals(Reclaim.State.WAITING, spark.reclaim.state());
      assertFalse(spark.reclaim.emptied());
      assertEquals(100, spark.row().number("moved_bytes"));
      assertEquals(1, spark.withheld);
    });
    assertEquals(HALF_AN_HOUR_MS, spark.expectEnd().number("elapsed_ms"));
    assertEquals(HALF_AN_HOUR_MS - 1_100, spark.reclaim.readyForMs());
  }

  @Test
  void theAgentIsWokenWhenItIsReadyAndNotWhileItWaits() {
    spark.holdUntil(60_000);
    spark.in(Step.AWAIT_READERS, () -> {
      long before = spark.changed.count();
      spark.in(Step.HOLD, () -> assertEquals(before + 1, spark.changed.count()));
      spark.at(59_000, () -> assertEquals(before + 1, spark.changed.count()));
    });
    spark.expectEnd();
  }

  @Test
  void aHoldThatComesDuringTheLastChecksIsHeard() {
    spark.in(Step.END, () -> spark.holdUntil(5_000));
    assertEquals(5_000, spark.expectEnd().number("elapsed_ms"));
    assertEquals(5_000, spark.reclaim.readyForMs());
  }

  @Test
  void aRecallThatLiftsTheHoldKeepsTheExecutor() {
    spark.holdUntil(5_000);
    spark.at(5_000, () -> spark.reclaim.askRecall("it was no longer needed"));
    spark.expectStay("recalled", "no longer needed");
  }

  @Test
  void anOverdueExecutorIgnoresTheHold() {
    spark.held = true;
    spark.at(5_000, () -> spark.overdue = true);
    assertEquals(5_000, spark.expectEnd().number("elapsed_ms"));
  }

  @Test
  void theManagerIsAskedAfterTheHold() {
    spark.holdUntil(5_000);
    spark.at(4_000, () -> spark.managerReady = false);
    spark.expectStay("refused", "the cluster manager did not answer");
  }

  @Test
  void copiesThatDieWithPeersAreMadeAgainDuringTheHold() {
    spark.holdUntil(HALF_AN_HOUR_MS);
    Block block = spark.cache(100);
    for (int peer = 2; peer <= 6; peer++) spark.peerRoom.put("" + peer, 1000L - peer);
    for (int peer = 2; peer <= 5; peer++) {
      String lost = "" + peer;
      spark.at(peer * 60_000, () -> {
        spark.losePeer(lost);
        spark.in(Step.COPY, () -> assertNull(spark.reclaim.readyForMs()));
      });
    }
    spark.at(320_000, () -> {
      assertEquals(Collections.singleton("6"), block.stayingHolders);
      assertTrue(spark.reclaim.readyForMs() <= 20_000);
    });
    assertEquals(HALF_AN_HOUR_MS, spark.expectEnd().number("elapsed_ms"));
  }

  @Test
  void aCopyThatDiesAsTheHoldEndsIsMadeAgain() {
    spark.holdUntil(5_000);
    spark.peerRoom.put("2", 2000L);
    spark.peerRoom.put("3", 1000L);
    Block block = spark.cache(100);
    spark.at(5_000, () -> spark.losePeer("2"));
    spark.expectEnd();
    assertEquals(Collections.singleton("3"), block.stayingHolders);
  }

  @Test
  void parkedBlocksAreNotSafeIfTheServiceHasGoneDuringTheHold() {
    spark.holdUntil(60_000);
    spark.serviceAnswers = true;
    spark.cache(100);
    spark.at(30_000, () -> spark.serviceAnswers = false);
    assertEquals(100, spark.expectStay("refused", "no shuffle service").number("parked_bytes"));
  }

  @Test
  void tasksRunOnDuringTheHoldAndWhatTheyStoreIsSaved() {
    spark.holdUntil(60_000);
    spark.order.with("kill_after_grace", true);
    spark.peerRoom.put("2", 1000L);
    spark.running.add(7L);
    spark.running.add(8L);
    spark.at(1_000, () -> {
      spark.running.remove(7L);
      spark.cache(100);
    });
    spark.at(2_000, () -> assertEquals(100, spark.row().number("moved_bytes")));
    Message row = spark.expectEnd();
    assertEquals(60_000, row.number("elapsed_ms"));
    assertEquals(1, row.number("killed_tasks"));
  }

  @Test
  void aKillThatIsWithdrawnAsTheHoldEndsIsNotMade() {
    spark.holdUntil(5_000);
    spark.due = true;
    spark.running.add(7L);
    spark.at(4_000, () -> assertEquals(4_000, spark.reclaim.readyForMs()));
    spark.at(5_000, () -> spark.due = false);
    spark.at(6_000, () -> assertNull(spark.reclaim.readyForMs()));
    spark.at(9_000, spark.running::clear);
    assertEquals(0, spark.expectEnd().number("killed_tasks"));
  }

  @Test
  void readersAreWaitedForAgainIfTheManagerRelents() {
    spark.holdUntil(5_000);
    spark.overdue = true;
    spark.peerRoom.put("2", 1000L);
    spark.mapOutput(100);
    spark.readersOnceMoved = 1;
    spark.in(Step.END, () -> spark.overdue = false);
    spark.at(9_000, () -> spark.readersOnceMoved = 0);
    assertEquals(0, spark.expectEnd().number("killed_tasks"));
  }
}
