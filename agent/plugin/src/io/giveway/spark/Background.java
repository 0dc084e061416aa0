package io.giveway.spark;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Threads that can neither keep a JVM alive nor end it through Spark's uncaught-error handler. */
final class Background {
  static final Logger LOG = LoggerFactory.getLogger("Giveway");

  interface Work {
    void run() throws Exception;
  }

  private Background() {}

  static Thread thread(String name, Work work) {
    Thread thread = new Thread(() -> guard(name, work), "giveway-" + name);
    thread.setDaemon(true);
    return thread;
  }

  static Thread start(String name, Work work) {
    Thread thread = thread(name, work);
    thread.start();
    return thread;
  }

  static void guard(String name, Work work) {
    try {
      work.run();
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    } catch (Throwable fault) {
      report(name, fault);
    }
  }

  static void report(String name, Throwable fault) {
    LOG.warn("Giveway's " + name + " failed; the job goes on: " + describe(fault));
  }

  static String describe(Throwable fault) {
    return fault.toString().split("\n", 2)[0];
  }

  static long nowMs() {
    return System.nanoTime() / 1_000_000;
  }
}
