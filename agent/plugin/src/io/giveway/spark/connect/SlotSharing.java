package io.giveway.spark.connect;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Reflect;
import io.giveway.spark.common.Settings;
import io.giveway.spark.internals.Allocation;
import java.util.Comparator;
import java.util.Properties;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;

/**
 * Shares a Spark Connect server's slots between its users. A server can be started in several ways,
 * so the sign of one is a client's job. Until that comes, the scheduler is not touched.
 */
public final class SlotSharing {
  private static final String SHARED = "Giveway shares this Connect server's slots between users";
  private static final String NOT_SHARED = "Giveway leaves this server's jobs in Spark's order: ";

  private final String hindrance;
  private final Supplier<Pool<?>> pool;
  private final BooleanSupplier paused;
  private final Logger log;
  private boolean decided;
  private volatile boolean failed;

  SlotSharing(String hindrance, Supplier<Pool<?>> pool, BooleanSupplier paused, Logger log) {
    this.paused = paused;
    this.hindrance = hindrance;
    this.pool = pool;
    this.log = log;
  }

  public static void watch(Object spark, Settings settings, BooleanSupplier paused) {
    String hindrance = hindrance(
        settings.shareConnectSlots, settings.dryRun, settings.schedulerMode, settings.poolsFile);
    SlotSharing sharing =
        new SlotSharing(hindrance, () -> new LivePool(spark), paused, Background.LOG);
    new Allocation(spark).listen((kind, event) -> {
      if (kind.equals("onJobStart")) sharing.onJob(() -> Reflect.call(event, "properties"));
    });
  }

  /** Why Spark's order must stay, as a clause; empty if it need not. */
  static String hindrance(boolean wanted, boolean dryRun, String statedMode, String poolsFile) {
    if (!wanted) return Settings.PREFIX + "shareConnectSlots is false";
    if (!poolsFile.isEmpty()) return "the site has scheduler pools of its own, in " + poolsFile;
    // FIFO is the default, so whoever writes it down means it. FAIR alone knows nothing of users.
    if (statedMode.equalsIgnoreCase("FIFO")) return "spark.scheduler.mode is set to FIFO";
    return dryRun ? "this is a dry run, or it would share the slots between users" : "";
  }

  void onJob(Supplier<Object> properties) {
    if (decided || failed) return;
    try {
      if (JobTags.connectUser((Properties) properties.get()) == null) return;
      decided = true;
      if (hindrance.isEmpty()) sortByUser(pool.get());
      log.info(hindrance.isEmpty() ? SHARED : NOT_SHARED + hindrance);
    } catch (Throwable fault) {
      giveUp(fault);
    }
  }

  private <T> void sortByUser(Pool<T> pool) {
    Comparator<T> order = new UserOrder<>(pool, paused);
    // This runs inside Spark's scheduler, which must see no fault. A tie leaves all to Spark.
    pool.sortBy((left, right) -> {
      try {
        return failed ? 0 : order.compare(left, right);
      } catch (Throwable fault) {
        giveUp(fault);
        return 0;
      }
    });
  }

  private void giveUp(Throwable fault) {
    failed = true;
    log.warn(NOT_SHARED + "it cannot read Spark's scheduler (" + Background.describe(fault) + ")");
  }
}
