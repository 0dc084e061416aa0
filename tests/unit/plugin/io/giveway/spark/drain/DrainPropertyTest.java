package io.giveway.spark.drain;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.giveway.spark.common.Message;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** Whatever happens between any two of a drain's calls, it harms nothing that it may not. */
final class DrainPropertyTest {
  private static final int SEEDS = 20_000;

  @Test
  void noHarmThatWasNotOrderedAndNoneOutsideTheLedger() {
    Map<String, Integer> reached = new TreeMap<>();
    for (int seed = 0; seed < SEEDS; seed++) {
      FakeSpark spark = randomWorld(new Random(seed));
      spark.in(Drain.Step.HOLD, () -> {
        reached.merge("held", 1, Integer::sum);
        spark.in(Drain.Step.COPY, () -> reached.merge("copied again", 1, Integer::sum));
      });
      Message row = spark.drain();
      check(spark, row, "seed " + seed + ": " + row.values);
      reached.merge(row.text("state"), 1, Integer::sum);
      for (String count :
          new String[] {"lost_bytes", "killed_tasks", "moved_bytes", "parked_bytes"}) {
        if (spark.ended && row.number(count) > 0) reached.merge(count, 1, Integer::sum);
      }
    }
    assertEquals(9, reached.size(), reached.toString());
    assertTrue(Collections.min(reached.values()) > 100, reached.toString());
  }

  private static void check(FakeSpark spark, Message row, String where) {
    assertFalse(spark.reclaim.underWay(), where);
    assertFalse(row.text("note").contains("Assertion"), where);
    assertFalse(spark.sending.isLocked(), where);
    assertEquals(spark.ended, row.text("state").equals("done"), where);
    assertEquals(spark.ended ? 1 : 0, spark.withheld, where);
    if (!spark.ended) return;
    assertFalse(spark.endedWhileHeld, where);
    assertFalse(spark.killedTwice, where);
    assertNotNull(spark.reclaim.readyForMs(), where);
    assertTrue(spark.redirected, where);
    assertEquals(spark.running.size() + spark.staleReaders(), row.number("killed_tasks"), where);
    assertTrue(
        spark.running.isEmpty() || spark.overdue || spark.order.is("kill_after_grace"), where);
    assertTrue(spark.staleReaders() == 0 || spark.overdue, where);
    long lost = 0;
    for (Block block : spark.blocks) {
      if (!block.stayingHolders.isEmpty() || (block.parked && !block.irreplaceable)) continue;
      assertTrue(spark.order.is("may_lose") && !block.irreplaceable, where);
      lost += block.bytes;
    }
    assertTrue(row.number("lost_bytes") >= lost, where);
  }

  private static FakeSpark randomWorld(Random chance) {
    FakeSpark spark = new FakeSpark();
    spark.order.with("migrate", chance.nextBoolean())
        .with("may_lose", chance.nextInt(4) == 0)
        .with("kill_after_grace", chance.nextInt(4) == 0)
        .with("grace_ms", 300);
    spark.serviceAnswers = chance.nextBoolean();
    for (int peer = chance.nextInt(4); peer > 0; peer--) {
      spark.peerRoom.put("peer" + peer, (long) chance.nextInt(300));
    }
    for (int block = chance.nextInt(4); block > 0; block--) store(spark, chance);
    for (long task = chance.nextInt(3); task > 0; task--) {
      long id = task;
      spark.running.add(id);
      soon(spark, chance, () -> {
        spark.running.remove(id);
        store(spark, chance);
      });
    }
    spark.readersOnceMoved = chance.nextInt(2);
    spark.at(chance.nextInt(5_000), () -> spark.readersOnceMoved = 0);
    // Some holds begin late, some outlast the drain deadline, and faults come during them.
    if (chance.nextBoolean()) {
      int from = chance.nextInt(3) == 0 ? chance.nextInt(20) : 0;
      int untilMs = chance.nextInt(chance.nextInt(10) == 0 ? 100_000 : 3_000);
      spark.when(() -> spark.calls >= from, () -> spark.holdUntil(untilMs));
    }
    List<Runnable> faults = faults(spark);
    for (int i = chance.nextInt(3); i > 0; i--) {
      soon(spark, chance, faults.get(chance.nextInt(faults.size())));
    }
    return spark;
  }

  private static List<Runnable> faults(FakeSpark spark) {
    List<Runnable> faults = new ArrayList<>();
    faults.add(() -> spark.reclaim.askRecall("recalled"));
    faults.add(() -> spark.leaseRuns = false);
    faults.add(() -> spark.active = false);
    faults.add(() -> spark.frozen = true);
    faults.add(() -> spark.overdue = true);
    faults.add(() -> spark.runsKilledTask = true);
    faults.add(() -> spark.peersConfirm = false);
    faults.add(() -> spark.managerReady = false);
    faults.add(() -> spark.brokenPeers.add("peer1"));
    // Not in the instant of a kill, where it is that peer's own loss.
    faults.add(() -> {
      if (spark.running.isEmpty()) spark.losePeer("peer1");
    });
    return faults;
  }

  private static void soon(FakeSpark spark, Random chance, Runnable event) {
    int call = chance.nextInt(chance.nextInt(4) == 0 ? 100 : 40);
    spark.when(() -> spark.calls >= call, event);
  }

  private static void store(FakeSpark spark, Random chance) {
    long bytes = 1 + chance.nextInt(100);
    Block block = chance.nextInt(3) == 0 ? spark.mapOutput(bytes) : spark.cache(bytes);
    block.irreplaceable = chance.nextInt(5) == 0;
  }
}
