package io.giveway.spark.drain;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

final class LedgerTest {
  private long nowMs;
  private final Ledger ledger = new Ledger(() -> nowMs, new Events());

  private List<Reclaim> order(String executor) {
    return ledger.open(Arrays.asList(new Message().with("executor", executor)));
  }

  @Test
  void anExecutorHasOneDrainAtATimeAndNoneAfterItsEnd() {
    Reclaim first = order("1").get(0);
    assertTrue(order("1").isEmpty());
    first.finish(Reclaim.State.RECALLED, "");
    assertFalse(ledger.isLeaving("1"));
    order("1").get(0).finish(Reclaim.State.DONE, "");
    assertTrue(order("1").isEmpty());
  }

  @Test
  void anExecutorThatMayHaveParkedItsCacheHasNotLeftItsNode() {
    order("parks").get(0).reach(Drain.Step.END);
    Message leaves = new Message().with("executor", "leaves").with("node_leaves", true);
    Reclaim leaving = ledger.open(Arrays.asList(leaves)).get(0);
    assertFalse(ledger.isEmptied("leaves"));
    leaving.reach(Drain.Step.HOLD);
    assertTrue(ledger.isEmptied("leaves"));
    assertFalse(ledger.isEmptied("parks"));
  }

  @Test
  void oldRowsGoButNeverOneUnderWay() {
    Reclaim slow = order("slow").get(0);
    for (int i = 0; i < 200; i++) {
      order("" + i).get(0).finish(Reclaim.State.DONE, "");
      nowMs += 10_000;
    }
    assertEquals(51, ledger.rows().size());
    assertSame(slow, ledger.rows().get(0));
  }

  @Test
  void aLaterLossIsLoggedAgain() {
    Reclaim reclaim = order("1").get(0);
    reclaim.finish(Reclaim.State.DONE, "");
    ledger.markLogged(1);
    assertTrue(reclaim.toMessage().is("logged"));
    nowMs += 3_600_000;
    for (int i = 2; i < 100; i++) order("" + i);
    assertFalse(ledger.rows().contains(reclaim));
    ledger.addLoss(reclaim, 100, "its node has gone");
    assertTrue(ledger.rows().contains(reclaim));
    assertFalse(reclaim.toMessage().is("logged"));
    assertEquals(100, reclaim.toMessage().number("lost_bytes"));
  }
}
