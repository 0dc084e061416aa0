package io.giveway.spark.slots;

import io.giveway.spark.common.Background;
import io.giveway.spark.internals.Internals;
import java.util.function.BooleanSupplier;

/**
 * Keeps tasks from an executor that the manager has started on a cordoned host, until the agent has
 * heard of it and ordered its drain.
 */
public final class Arrivals {
  private static final long AWAIT_DRAIN_MS = 30_000;
  private static final long LOOK_EVERY_MS = 100;

  private final Internals spark;
  private final Slots slots;

  public Arrivals(Internals spark, Slots slots) {
    this.spark = spark;
    this.slots = slots;
  }

  /** For one that has just registered. It gets tasks as soon as it is no longer `unwanted`. */
  public void keepIdle(String executor, BooleanSupplier unwanted) {
    if (!unwanted.getAsBoolean()) return;
    Background.start("arrival of executor " + executor, () -> {
      try {
        if (!withholdFromTheStart(executor, unwanted)) return;
        long endMs = Background.nowMs() + AWAIT_DRAIN_MS;
        while (unwanted.getAsBoolean() && Background.nowMs() < endMs) Thread.sleep(LOOK_EVERY_MS);
      } finally {
        if (!spark.backend.isStopped()) slots.admit(executor);
      }
    });
  }

  /** Its cores can be withheld only once it has offered them, so it is barred until then. */
  private boolean withholdFromTheStart(String executor, BooleanSupplier unwanted)
      throws InterruptedException {
    if (!spark.backend.isActive(executor) ||
        !spark.backend.barIfStarting(
            executor, () -> spark.scheduler.runningTasks(executor).isEmpty())) {
      return false;
    }
    try {
      while (unwanted.getAsBoolean() && spark.backend.executors().containsKey(executor)) {
        if (slots.withholdOnArrival(executor)) return true;
        Thread.sleep(LOOK_EVERY_MS);
      }
      return false;
    } finally {
      spark.backend.unbar(executor);
    }
  }
}
