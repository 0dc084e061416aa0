package io.giveway.spark.control;

import io.giveway.spark.common.Background;
import io.giveway.spark.internals.RemovalReasons;
import io.giveway.spark.slots.Declined;
import java.util.Collection;
import java.util.List;

/** The executors that a running driver may decline. */
final class StartingExecutors implements Declined.Executors {
  private final Driver driver;

  StartingExecutors(Driver driver) {
    this.driver = driver;
  }

  @Override
  public Collection<String> named(List<?> names) {
    return driver.manager.decline(driver.application, names);
  }

  @Override
  public boolean bar(String executor) {
    boolean barred = driver.spark.backend.barIfStarting(
        executor, () -> driver.spark.scheduler.runningTasks(executor).isEmpty());
    if (barred) {
      Background.LOG.info("declining executor " + executor +
          " before it has had a task: the manager started it beyond the cap");
    }
    return barred;
  }

  @Override
  public void unbar(String executor) {
    driver.spark.backend.unbar(executor);
  }

  @Override
  public boolean isRegistered(String executor) {
    return driver.spark.backend.executors().containsKey(executor);
  }

  @Override
  public void end(String executor) {
    driver.spark.backend.end(executor,
        RemovalReasons.PREFIX +
            "declined it: the manager started it beyond the application's cap.");
  }
}
