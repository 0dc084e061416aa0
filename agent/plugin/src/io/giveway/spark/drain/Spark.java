package io.giveway.spark.drain;

import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;

/**
 * All that a drain knows of Spark, and can do to it, for one executor. Whatever waits for another
 * process returns a future, so that the drain can be called off meanwhile.
 */
interface Spark {
  /** The executor's own answer. */
  final class Inspection {
    Room room;
    boolean serviceAnswers; // and serves cached blocks
    boolean beingRead; // a task or another executor is reading one of its cached blocks
  }

  long nowMs();

  /** Returns after a moment, or sooner if a task ends or orders arrive. */
  void pause() throws InterruptedException;

  /** Keeps new tasks and Spark's idle time-outs from it. False if that is not possible now. */
  boolean withhold();

  /** Keeps only Spark's idle time-outs from it. */
  void keepAtWork();

  /** Undoes either of those. */
  void release();

  /** Its host is cordoned, but its application gets nowhere without it. */
  boolean isNeeded();

  /** Its maps' output is elsewhere, so Spark is not to run them again if it is lost. */
  void spareFinishedMaps();

  /** It is registered, and Spark is neither removing it nor about to. */
  boolean isActive();

  /** Spark's own decommissioning has taken it over. */
  boolean isDecommissioning();

  Set<Long> runningTasks();

  /** How long those have run, in all. */
  long taskTimeMs();

  /** One of them has been killed by a drain before. */
  boolean runsKilledTask();

  /** This Spark could abort a job if one of them were killed. */
  boolean killMayAbortJob();

  /** Some of its tasks have ended, and the driver does not have their results yet. */
  boolean awaitsResults();

  /**
   * By the driver's own lists, once those hold what every ended task has stored. Map output that
   * will outlive it is left out.
   */
  List<Block> blocks() throws InterruptedException;

  boolean isUnpersisted(Block block);

  /** Roughly what would die with it, by its last report. */
  long bytesAtRisk();

  /** Also fills in the size of each map output among `blocks`. */
  Future<Inspection> inspect(List<Block> blocks);

  /** The executors that are staying, and could be asked for their room. */
  int peerCount();

  /** The roomiest executors that are staying and answer soon. */
  Future<List<Room>> peers();

  /**
   * Makes the first of these copies, at least one, and fills in their outcomes. What has been
   * copied stays on the executor too.
   */
  Future<?> copy(List<Copy> copies);

  /** Has every other executor forget that any map output was ever here. */
  Future<?> redirectReaders();

  /** Of the tasks that began before `redirectReaders` and may still come here, those that run. */
  int staleReaders();

  /** Whether the cluster manager is there to take the executor and will not replace it. */
  Future<Boolean> managerIsReady();

  /** False, with nothing changed, if its tasks are no longer exactly `running`. */
  boolean end(Set<Long> running);
}
