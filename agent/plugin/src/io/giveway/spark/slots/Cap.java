package io.giveway.spark.slots;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.internals.Backend.DEFAULT_PROFILE;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Reflect;
import io.giveway.spark.internals.Allocation;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/**
 * Limits how many executors the application asks its manager for, as a lease.
 *
 * <p>It stands between Spark's allocation manager and the backend and edits the requests that pass.
 * Spark's own targets are never touched, so lifting the cap restores them at once, and other
 * resource profiles, which share Spark's one maximum, stay as they are.
 */
public final class Cap {
  private final Allocation allocation;
  private final Object lock; // the allocation manager's own, which it holds while it asks
  private final Object backend;
  private Object[] request; // the allocation manager's latest: targets and two locality hints
  private int asked; // what the manager last acknowledged; -1 if unsure

  private volatile Integer limit;
  private volatile int shown; // executors that may be asked for despite the limit
  private volatile boolean mayStillShow; // until the manager confirms a request without them
  private int floor;
  private int essential; // executors without which a job would be aborted, whatever the limit
  private volatile int replacements; // on top, while the manager counts those that they replace
  private int peers; // needed for the data of those, whatever the tasks need
  private volatile long leaseEndMs = Background.nowMs();

  public Cap(Allocation allocation) {
    this.allocation = allocation;
    lock = allocation.manager;
    backend = Reflect.get(lock, "client");
    synchronized (lock) {
      Object empty = call(Reflect.module("scala.collection.immutable.Map"), "empty");
      asked = (int) Reflect.number(
          call(lock, "numExecutorsTargetPerResourceProfileId"), "apply", DEFAULT_PROFILE);
      request = new Object[] {call(empty, "updated", DEFAULT_PROFILE, asked), empty, empty};
      Reflect.set(lock, "client",
          Reflect.implement("org.apache.spark.ExecutorAllocationClient",
              (self, method, arguments) -> intercept(method, arguments)));
    }
  }

  /** Null if there is none. */
  public Integer limit() {
    return limit;
  }

  /** The most executors that the manager is asked for. Null if there is no cap. */
  public Integer ceiling() {
    Integer most = limit;
    return most == null ? null : Integer.valueOf(Math.max(most, shown) + replacements);
  }

  /** Whether the manager may have a request beyond the limit, which is for an autoscaler to see. */
  public boolean showsDemand() {
    return shown > 0 || mayStillShow;
  }

  public boolean leaseRunning() {
    return Background.nowMs() < leaseEndMs;
  }

  /**
   * Returns once the manager knows. `newFloor` executors are asked for without Spark's slow
   * ramp-up, so that room which others have made does not stand empty.
   */
  public void renew(Integer newLimit, int newShown, int newFloor, long untilMs) {
    synchronized (lock) {
      mayStillShow |= shown > 0;
      limit = newLimit;
      shown = newShown;
      floor = newFloor;
      leaseEndMs = untilMs;
      enforce();
    }
  }

  /** Lets that many executors past the limit, from the next `enforce` on. */
  public void allowAtLeast(int executors) {
    synchronized (lock) {
      essential = executors;
    }
  }

  /** For executors on leaving nodes. Returns once the manager knows of any change. */
  public void replace(int executors, int peersNeeded) {
    synchronized (lock) {
      if (replacements == executors && peers == peersNeeded) return;
      replacements = executors;
      peers = peersNeeded;
      askAgain();
    }
  }

  /** A standalone master looks for room only when it is asked. Returns once the manager knows. */
  public void askAgain() {
    synchronized (lock) {
      asked = -1;
      enforce();
    }
  }

  /** Also called on a timer: it lifts a cap whose lease ran out, and repeats a failed request. */
  public void enforce() {
    synchronized (lock) {
      if (!leaseRunning()) {
        if (limit != null) {
          Background.LOG.warn("Giveway's agent did not renew its cap, so the cap is lifted");
        }
        limit = null;
        shown = 0;
        floor = 0;
      }
      if (allowed() != asked && !send()) {
        throw new IllegalStateException("the cluster manager did not take the request");
      }
      mayStillShow = false;
    }
  }

  private Object intercept(Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("requestTotalExecutors")) {
      synchronized (lock) {
        request = arguments;
        return send();
      }
    }
    try {
      return method.invoke(backend, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  private int allowed() {
    int count = (int) Reflect.number(request[0], "apply", DEFAULT_PROFILE);
    count = Math.max(count, peers);
    if (floor > count) count = Math.max(count, Math.min(floor, allocation.demand()));
    if (limit != null) count = Math.min(count, Math.max(Math.max(limit, shown), essential));
    return replacements + count;
  }

  private boolean send() {
    int count = allowed();
    Object[] edited = request.clone();
    edited[0] = call(request[0], "updated", DEFAULT_PROFILE, count);
    asked = -1;
    if (Reflect.holds(backend, "requestTotalExecutors", edited)) asked = count;
    return asked == count;
  }
}
