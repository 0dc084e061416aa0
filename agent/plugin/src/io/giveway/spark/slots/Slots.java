package io.giveway.spark.slots;

import io.giveway.spark.internals.Backend;
import io.giveway.spark.internals.Scheduler;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Changes how many cores of an executor the scheduler is offered: none while it is withheld, and
 * more than it has while it borrows. Running tasks are never touched.
 *
 * <p>To the rest of Spark a withheld executor looks like any with no free core. Spark's own mark
 * for an executor that is being removed would also hide its blocks from dynamic allocation, and
 * make the driver ignore missed heartbeats, decommissioning and the true cause of its loss.
 */
public final class Slots {
  /** Written only on the backend's thread. */
  private static final class Offer {
    boolean withheld;
    boolean arriving; // withheld too, until a drain takes that over
    volatile int borrowed;
    BigDecimal added = BigDecimal.ZERO;

    void withhold(boolean on) {
      withheld = on;
      arriving = false;
    }
  }

  private final Backend backend;
  private final Scheduler scheduler;
  private final BigDecimal taskCores;
  private final Map<String, Offer> offers = new ConcurrentHashMap<>();

  public Slots(Backend backend, Scheduler scheduler, double taskCores) {
    this.backend = backend;
    this.scheduler = scheduler;
    this.taskCores = BigDecimal.valueOf(taskCores);
  }

  /** False if it has gone, or has not finished starting. */
  public boolean withhold(String executor) {
    return change(executor, offer -> offer.withhold(true)).join();
  }

  /** Likewise, but it lasts only until `admit`, `withhold` or `release`. */
  boolean withholdOnArrival(String executor) {
    return change(executor, offer -> offer.arriving = true).join();
  }

  void admit(String executor) {
    change(executor, offer -> offer.arriving = false);
    backend.reviveOffers();
  }

  public void release(String executor) {
    change(executor, offer -> offer.withhold(false));
    backend.reviveOffers();
  }

  /** Every other executor goes back to its own slots. */
  public void borrow(Map<String, Integer> slotsByExecutor) {
    Set<String> executors = new HashSet<>(offers.keySet());
    executors.addAll(slotsByExecutor.keySet());
    boolean grew = false;
    for (String executor : executors) {
      int slots = slotsByExecutor.getOrDefault(executor, 0);
      if (slots == borrowed(executor)) continue;
      grew |= slots > borrowed(executor);
      change(executor, offer -> offer.borrowed = slots);
    }
    if (grew) backend.reviveOffers();
  }

  public int borrowed(String executor) {
    Offer offer = offers.get(executor);
    return offer == null ? 0 : offer.borrowed;
  }

  /** For an executor that has gone. */
  public void forget(String executor) {
    change(executor, offer -> {});
  }

  private CompletableFuture<Boolean> change(String executor, Consumer<Offer> edit) {
    return backend.withCores(executor, cores -> {
      if (cores == null) {
        offers.remove(executor);
        return false;
      }
      // At the end of its start, Spark sets the free cores to the total, whatever they are.
      if (!offers.containsKey(executor) && cores.free() == 0 &&
          scheduler.runningTasks(executor).isEmpty()) {
        return false;
      }
      Offer offer = offers.computeIfAbsent(executor, id -> new Offer());
      edit.accept(offer);
      BigDecimal added = offer.withheld || offer.arriving
          ? BigDecimal.valueOf(-cores.total())
          : taskCores.multiply(BigDecimal.valueOf(offer.borrowed));
      cores.add(added.subtract(offer.added));
      offer.added = added;
      return true;
    });
  }
}
