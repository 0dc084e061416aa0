package io.giveway.spark.internals;

import java.util.LinkedHashMap;
import java.util.Map;

/** Why Giveway ended executors, in place of Spark's words for a kill by the driver. */
public final class RemovalReasons {
  /** Each reason starts so. */
  public static final String PREFIX = "Giveway ";

  static final String KILLED_BY_DRIVER = "Executor killed by driver.";
  // A reason outlasts its first use, since on Kubernetes Spark announces a removal twice.
  static final int KEPT = 1_000;

  private final Map<String, String> byExecutor = new LinkedHashMap<>();

  /** Spark's timeline takes a reason for HTML, and so does the Executors tab of early 3.5. */
  synchronized void add(String executor, String reason) {
    byExecutor.put(executor, reason.replaceAll("[<>&\"\\p{Cc}]", "_"));
    if (byExecutor.size() > KEPT) byExecutor.remove(byExecutor.keySet().iterator().next());
  }

  /** A master that takes over may use an id again. */
  synchronized void forget(String executor) {
    byExecutor.remove(executor);
  }

  synchronized String reword(String executor, String sparks) {
    return KILLED_BY_DRIVER.equals(sparks) ? byExecutor.getOrDefault(executor, sparks) : sparks;
  }
}
