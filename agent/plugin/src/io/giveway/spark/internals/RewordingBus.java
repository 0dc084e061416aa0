package io.giveway.spark.internals;

import static io.giveway.spark.common.Reflect.call;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Reflect;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.LiveListenerBus;
import org.apache.spark.scheduler.SparkListenerEvent;

/**
 * Stands between the scheduler's backend and Spark's listeners, and gives them our reasons for
 * removals. The scheduler never sees those: only its own constant counts as no failure.
 */
final class RewordingBus extends LiveListenerBus {
  private static final String EVENTS = "org.apache.spark.scheduler.SparkListener";

  private final LiveListenerBus listeners;
  private final RemovalReasons reasons;

  private RewordingBus(SparkConf conf, LiveListenerBus listeners, RemovalReasons reasons) {
    super(conf);
    this.listeners = listeners;
    this.reasons = reasons;
  }

  /** Posting is all that the backend does with its bus. */
  static void install(Object spark, Object backend, RemovalReasons reasons) {
    synchronized (reasons) {
      LiveListenerBus present = (LiveListenerBus) Reflect.get(backend, "listenerBus");
      if (present instanceof RewordingBus) return;
      Reflect.set(backend, "listenerBus",
          new RewordingBus((SparkConf) call(spark, "conf"), present, reasons));
    }
  }

  @Override
  public void post(SparkListenerEvent event) {
    SparkListenerEvent posted = event;
    try {
      posted = reword(event);
    } catch (RuntimeException | LinkageError fault) {
      Background.report("reason for a removal", fault);
    }
    listeners.post(posted);
  }

  private SparkListenerEvent reword(SparkListenerEvent event) {
    String kind = event.getClass().getName();
    if (kind.equals(EVENTS + "ExecutorAdded")) reasons.forget((String) call(event, "executorId"));
    if (!kind.equals(EVENTS + "ExecutorRemoved")) return event;
    String executor = (String) call(event, "executorId");
    return (SparkListenerEvent) call(event, "copy", call(event, "time"), executor,
        reasons.reword(executor, (String) call(event, "reason")));
  }
}
