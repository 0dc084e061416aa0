package io.giveway.spark.managers;

import io.giveway.spark.common.Message;
import io.giveway.spark.common.Settings;
import io.giveway.spark.common.StandAside;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What differs between cluster managers. */
public interface Manager {
  /** Throws StandAside for a master that Giveway does not know. */
  static Manager of(String master, Object sparkContext) {
    if (master.startsWith("spark://")) return new Standalone(master);
    if (master.equals("yarn")) return new Yarn(sparkContext);
    if (master.startsWith("k8s://")) return new Kubernetes(sparkContext);
    if (master.startsWith("local")) throw new StandAside("local mode has no cluster to share");
    throw new StandAside(
        "it supports standalone, YARN and Kubernetes, and the master is " + master);
  }

  /** One of the names of the agent's cluster::Kind. */
  String kind();

  /** The web addresses that are known so far. */
  default List<String> urls() {
    return Collections.emptyList();
  }

  /** The settings from which the agent works out how to reach the manager. */
  default Map<String, String> settings() {
    return Collections.emptyMap();
  }

  /** Called once the driver runs. Returns the threads that must end with it. */
  default List<Thread> start(Application application) {
    return Collections.emptyList();
  }

  /** Whether executors are started with a limit on their processor time. */
  default boolean limitsCpu() {
    return false;
  }

  /** Whether a decommissioned executor still counts as one of those that were asked for. */
  default boolean countsDecommissioned() {
    return true;
  }

  /** So many executors that fail would fail the application. Null if no number would. */
  default Integer failureLimit(Settings settings, boolean othersRun) {
    return settings.maxFailures;
  }

  /** Whether an executor's host has the same name in the driver and at the manager. */
  default boolean namesHostsAsSparkDoes() {
    return true;
  }

  /** Called when an executor is empty. If it throws, the executor stays. */
  default void beforeExecutorEnds() {}

  /**
   * Of the executors with these names at the manager: withdraws those that need no more than that,
   * and returns the ids of those that Spark can end now.
   */
  default Collection<String> decline(Application application, List<?> names) {
    return names.stream().map(String::valueOf).collect(Collectors.toList());
  }

  /** Adds what only this manager has to a report's application. */
  default void describe(Application application, Message report) {}
}
