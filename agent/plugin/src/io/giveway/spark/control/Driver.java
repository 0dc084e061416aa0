package io.giveway.spark.control;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Reflect;
import io.giveway.spark.common.Settings;
import io.giveway.spark.drain.Cordons;
import io.giveway.spark.drain.Drainer;
import io.giveway.spark.drain.Lease;
import io.giveway.spark.drain.Ledger;
import io.giveway.spark.drain.Unparking;
import io.giveway.spark.internals.Internals;
import io.giveway.spark.internals.RemovalReasons;
import io.giveway.spark.managers.Application;
import io.giveway.spark.managers.Manager;
import io.giveway.spark.slots.Cap;
import io.giveway.spark.slots.Declined;
import io.giveway.spark.slots.Slots;
import io.giveway.spark.storage.Executors;
import io.giveway.spark.ui.AgentStatus;
import io.giveway.spark.ui.GivewayTab;
import java.util.ArrayList;
import java.util.List;

/** The plugin's parts in a running driver, and the orders that they take from the agent. */
public final class Driver implements Lease {
  private static final long LEASE_MS = 10_000;
  private static final long ENFORCE_EVERY_MS = 250;
  private static final long RETRY_AFTER_MS = 5_000;
  private static final long TAB_WAITS_MS = 3_000; // a round, with a slow reading of the manager
  // Before Spark's default time-out, and long after its target has fallen. A minimum that held the
  // target up would have the manager replace a drained executor.
  private static final long KEEP_AFTER_IDLE_MS = 30_000;

  final String applicationId;
  final Settings settings;
  final Internals spark;
  final Executors executors;
  final Events changed; // worth waking the agent for
  final Activity activity;
  final Queries queries;
  final Cap cap; // null in a dry run
  final Slots slots;
  final Borrowing borrowing = new Borrowing(this);
  final Replacements replacements = new Replacements(this);
  final Ledger ledger;
  final Cordons cordons;
  final Manager manager;
  final Application application;
  final AgentStatus agentStatus;
  private final Events progress = new Events(); // worth waking the drains for
  private final Declined declined = new Declined(new StartingExecutors(this), Background::nowMs);
  private final Drainer drainer;
  private final Unparking unparking; // null if nothing can be parked
  private volatile List<?> overdue; // executors whose tasks the manager is about to kill; or null
  private volatile List<?> due; // and those whose room another application must have now
  private volatile List<?> held; // and those that are not to end yet
  private volatile List<?> onLeavingNodes;
  private volatile boolean warm;
  private volatile boolean paused;

  public Driver(Object sparkContext, String applicationId, Settings settings, Manager manager,
      Executors executors, Events changed) {
    this.applicationId = applicationId;
    this.settings = settings;
    this.manager = manager;
    this.executors = executors;
    this.changed = changed;
    spark = new Internals(sparkContext, settings);
    activity = new Activity(changed, progress);
    queries = new Queries(changed);
    agentStatus = new AgentStatus(changed, Background::nowMs, TAB_WAITS_MS);
    ledger = new Ledger(Background::nowMs, changed);
    slots = new Slots(spark.backend, spark.scheduler, settings.taskCores);
    drainer = new Drainer(spark, settings, executors, ledger, slots, manager, this, progress,
        changed, this::beforeExecutorEnds);
    cordons = drainer.cordons;
    unparking = settings.diskBlocksServed && !settings.dryRun ? new Unparking(drainer) : null;
    spark.allocation.listen(this::onEvent);
    cap = settings.dryRun ? null : new Cap(spark.allocation);
    application = new Application(applicationId, settings, spark.backend, executors, cap, changed);
  }

  /** Returns the threads that must end with the driver. */
  public List<Thread> start() {
    List<Thread> threads = new ArrayList<>();
    if (cap != null) {
      threads.add(Background.start("lease", this::enforceLease));
      threads.add(Background.start("declining of executors", declined::run));
      threads.add(Background.start("care of cordoned hosts", cordons::run));
    }
    if (unparking != null) {
      threads.add(Background.start("return of parked blocks", unparking::run));
      threads.add(Background.start("watch on parked blocks", drainer.parked::watch));
    }
    threads.addAll(manager.start(application));
    return threads;
  }

  public void addTab(Object sparkContext) {
    GivewayTab.attach(sparkContext, agentStatus, spark.blocks, unparking != null);
  }

  @Override
  public boolean isRunning() {
    return cap.leaseRunning();
  }

  @Override
  public boolean isOverdue(String executor) {
    return names(overdue, executor);
  }

  @Override
  public boolean isDue(String executor) {
    return names(due, executor);
  }

  @Override
  public boolean isHeld(String executor) {
    return names(held, executor);
  }

  @Override
  public boolean isOnLeavingNode(String executor) {
    return names(onLeavingNodes, executor) || cordons.isOnHostToLeave(executor);
  }

  public boolean isPaused() {
    return paused && cap.leaseRunning();
  }

  private void beforeExecutorEnds() {
    replacements.ask();
    manager.beforeExecutorEnds();
  }

  private static boolean names(List<?> executors, String executor) {
    return executors != null && executors.contains(executor);
  }

  /** Cap first, then drain: otherwise the manager would replace what was given back. */
  void obey(Message orders) {
    if (cap == null) throw new IllegalStateException("this application is in a dry run");
    for (Object number : (List<?>) orders.get("logged")) {
      ledger.markLogged(((Number) number).longValue());
    }
    // The lease runs from the report that the agent decided on, so one that was frozen in between
    // cannot act on old news.
    long leaseEndMs = Math.min(orders.number("report_clock_ms"), Background.nowMs()) + LEASE_MS;
    if (leaseEndMs <= Background.nowMs()) throw new IllegalStateException("the orders are too old");
    // These hold even if the manager is away, and cannot be told of the cap.
    borrowing.renew(orders.part("borrowed_slots"));
    overdue = (List<?>) orders.get("overdue");
    due = (List<?>) orders.get("kills");
    warm = orders.is("warm") && !settings.idleTimeoutStated;
    paused = orders.is("paused");
    onLeavingNodes = (List<?>) orders.get("on_leaving_nodes");
    for (Message recall : orders.list("recalls")) {
      ledger.recall(recall.text("executor"), whyRecalled(recall));
    }
    Integer limit = orders.get("cap") == null
        ? null
        : Integer.valueOf((int) Math.max(orders.number("cap"), settings.minExecutors));
    // An agent of the first release does not say.
    int shown = orders.get("shown") == null ? 0 : (int) orders.number("shown");
    boolean showed = cap.showsDemand();
    cap.renew(
        limit, shown, (int) Math.min(orders.number("ask_for"), settings.maxExecutors), leaseEndMs);
    if (showed != cap.showsDemand()) changed.signal();
    declined.renew((List<?>) orders.get("declined"));
    cordons.renew((List<?>) orders.get("cordoned_hosts"), (List<?>) orders.get("hosts_to_leave"));
    // After the recalls and the cap, since an executor that is let go ends at once.
    held = (List<?>) orders.get("holds");
    progress.signal();
    List<Message> drains = orders.list("drains");
    for (Message drain : drains) drain.with("removal", removal(drain, orders.part("removals")));
    drainer.start(drains);
  }

  /** An agent of the first release gives no words for it. */
  private static String removal(Message drain, Message removals) {
    String given = removals.text(drain.text("executor"));
    String beneficiary = drain.text("beneficiary");
    if (!given.isEmpty()) return given;
    return RemovalReasons.PREFIX + "gave it back" +
        (beneficiary.isEmpty() ? "." : " for " + beneficiary + ".");
  }

  private String whyRecalled(Message recall) {
    if (recall.get("note") != null && !recall.text("note").isEmpty()) return recall.text("note");
    if (isOnLeavingNode(recall.text("executor"))) {
      return "its node is leaving, so its room is of no use";
    }
    return recall.is("exchanged") ? "another executor could be emptied sooner"
                                  : "it was no longer needed";
  }

  private void onEvent(String kind, Object event) {
    activity.onEvent(kind, event);
    borrowing.onEvent(kind, event);
    if (unparking != null) unparking.onEvent(kind, event);
    if (kind.equals("onOtherEvent")) queries.onEvent(event);
    if (kind.equals("onExecutorAdded")) {
      declined.onRegistration();
      cordons.onRegistration((String) Reflect.call(event, "executorId"),
          (String) Reflect.path(event, "executorInfo", "executorHost"));
    }
    if (kind.equals("onExecutorRemoved")) {
      String executor = (String) Reflect.call(event, "executorId");
      executors.forget(executor);
      slots.forget(executor);
      drainer.forget(executor);
    }
  }

  private void enforceLease() throws InterruptedException {
    boolean kept = false;
    while (true) {
      Thread.sleep(ENFORCE_EVERY_MS);
      try {
        if (!cap.leaseRunning()) {
          borrowing.end();
          declined.renew(null);
        }
        boolean keep = warm && cap.leaseRunning() && activity.idleMs() > KEEP_AFTER_IDLE_MS;
        keep |= cordons.needsPeer();
        if (keep || kept) spark.allocation.keepWhenIdle(keep ? 1 : 0, settings.minExecutors);
        kept = keep;
        cap.allowAtLeast(
            spark.scheduler.needsAnotherExecutor() ? spark.backend.executorCount() + 1 : 0);
        replacements.ask();
        cap.enforce();
      } catch (RuntimeException managerAway) {
        Thread.sleep(RETRY_AFTER_MS);
      }
    }
  }
}
