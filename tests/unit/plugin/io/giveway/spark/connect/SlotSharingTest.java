package io.giveway.spark.connect;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.giveway.spark.common.Reflect;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;

final class SlotSharingTest {
  private static final String BY_USER = "bbaa";
  private static final String BY_ARRIVAL = "aaaa";

  private final FakePool pool = new FakePool();
  private boolean paused;
  private final List<String> lines = new ArrayList<>();
  private final Logger log = (Logger) Reflect.implement("org.slf4j.Logger", (self, level, text) -> {
    lines.add(level.getName() + " " + text[0]);
    return null;
  });

  /** Tells it of two users' jobs, and returns whose tasks start next. */
  private String play(SlotSharing sharing) {
    pool.submit("alice", "a", 100);
    sharing.onJob(() -> FakePool.jobOf("alice"));
    pool.offer(4);
    pool.submit("bob", "b", 100);
    sharing.onJob(() -> FakePool.jobOf("bob"));
    return pool.advance(4);
  }

  private void assertOneLine(String level, String words) {
    assertEquals(1, lines.size(), lines.toString());
    assertTrue(lines.get(0).startsWith(level) && lines.get(0).contains(words), lines.get(0));
  }

  @Test
  void aClientsJobStartsTheSharing() {
    assertEquals(BY_USER, play(new SlotSharing("", () -> pool, () -> paused, log)));
    assertOneLine("info", "shares this Connect server's slots");
  }

  @Test
  void aPauseLeavesTheOrderToSparkUntilItEnds() {
    paused = true;
    assertEquals(BY_ARRIVAL, play(new SlotSharing("", () -> pool, () -> paused, log)));
    paused = false;
    assertEquals(BY_USER, pool.advance(4));
  }

  @Test
  void anotherApplicationIsNotTouched() {
    Object before = pool.order;
    new SlotSharing("", () -> pool, () -> paused, log).onJob(() -> FakePool.jobOf(null));
    assertEquals(before, pool.order);
    assertEquals(List.of(), lines);
  }

  @Test
  void aHindranceKeepsSparksOrderAndIsNamed() {
    assertEquals(BY_ARRIVAL, play(new SlotSharing("it rains", () -> pool, () -> paused, log)));
    assertOneLine("info", "Spark's order: it rains");
  }

  @Test
  void whatTheSiteHasChosenHinders() {
    assertEquals("", SlotSharing.hindrance(true, false, "", ""));
    assertEquals("", SlotSharing.hindrance(true, false, "FAIR", ""));
    assertTrue(SlotSharing.hindrance(true, false, "fifo", "").contains("spark.scheduler.mode"));
    assertTrue(SlotSharing.hindrance(true, false, "FAIR", "/etc/p.xml").contains("/etc/p.xml"));
    assertTrue(SlotSharing.hindrance(false, false, "", "").contains("shareConnectSlots"));
    assertTrue(SlotSharing.hindrance(true, true, "", "").contains("dry run"));
  }

  @Test
  void anUnknownSchedulerCostsOneLine() {
    assertEquals(
        BY_ARRIVAL, play(new SlotSharing("", () -> new LivePool(new Object()), () -> paused, log)));
    assertOneLine("warn", "no fitting taskScheduler");
  }

  @Test
  void anUnknownEventCostsOneLine() {
    SlotSharing sharing = new SlotSharing("", () -> pool, () -> paused, log);
    for (int i = 0; i < 2; i++) sharing.onJob(() -> Reflect.call(new Object(), "properties"));
    assertOneLine("warn", "no fitting properties");
  }

  @Test
  void aFaultInsideTheSchedulerRestoresSparksOrderForGood() {
    assertEquals(BY_USER, play(new SlotSharing("", () -> pool, () -> paused, log)));
    lines.clear();
    pool.fault = new NoClassDefFoundError("TaskSet");
    assertEquals(BY_ARRIVAL, pool.advance(4));
    pool.fault = null;
    assertEquals(BY_ARRIVAL, pool.advance(4));
    assertOneLine("warn", "NoClassDefFoundError");
  }
}
