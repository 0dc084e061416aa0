package io.giveway.spark.control;

import io.giveway.spark.drain.Reclaim;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * Asks the manager for executors in place of those that drain on leaving nodes. The agent's counts
 * leave these out, but the manager's include them until they have ended.
 */
final class Replacements {
  private final Driver driver;
  private Set<Object> dismissed = Collections.emptySet();

  Replacements(Driver driver) {
    this.driver = driver;
  }

  /** Spark gives it no more tasks, and the manager has taken it out of its count. */
  boolean isDismissed(String executor) {
    return !driver.manager.countsDecommissioned() &&
        driver.spark.backend.isDecommissioning(executor);
  }

  /** Returns once the manager knows. */
  synchronized void ask() {
    List<Reclaim> reclaims = driver.ledger.rows();
    long counted =
        reclaims.stream()
            .filter(reclaim -> reclaim.awaitsReplacement() && !isDismissed(reclaim.executor))
            .count();
    driver.cap.replace((int) counted, peersNeeded(reclaims));
    if (driver.manager.countsDecommissioned()) return;
    // Spark does not ask while its target stays the same, so a job could wait for ever.
    Set<Object> before = dismissed;
    dismissed = driver.spark.backend.decommissioning();
    if (!before.containsAll(dismissed)) driver.cap.askAgain();
  }

  int peersNeeded(List<Reclaim> reclaims) {
    int forDrains = reclaims.stream().mapToInt(Reclaim::peersNeeded).max().orElse(0);
    return Math.max(forDrains, driver.cordons.needsPeer() ? 1 : 0);
  }
}
