package io.giveway.spark.drain;

/** What the agent's latest orders say of the drains under way. */
public interface Lease {
  boolean isRunning();

  /** The cluster manager is about to kill the executor anyway. */
  boolean isOverdue(String executor);

  /** Its room is due to another application, so its tasks may be killed, though none twice. */
  boolean isDue(String executor);

  /** It is not to end yet, because the rest of its beneficiary's room is not ready. */
  boolean isHeld(String executor);

  /** Its node is leaving or cordoned, so neither it nor that node's disk is a place for data. */
  boolean isOnLeavingNode(String executor);
}
