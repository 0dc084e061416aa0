package io.giveway.spark.drain;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.ThisHost;
import io.giveway.spark.internals.Backend;
import io.giveway.spark.internals.Internals;
import io.giveway.spark.internals.Served;
import io.giveway.spark.managers.Manager;
import io.giveway.spark.slots.Arrivals;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What a driver does about cordoned hosts, besides its drains: it counts what it has there, rescues
 * what no executor holds, and gives no task to executors that start there.
 */
public final class Cordons {
  private static final long COUNT_EVERY_MS = 1_000;
  // A count visits every map's status; resting in proportion bounds its cost.
  private static final int REST_PER_WORK = 20;
  private static final long LONGEST_REST_MS = 10_000;

  private final Drainer shared;
  private final Internals spark;
  private final Manager manager;
  private final Events changed;
  private final Events ordered = new Events();
  private final Arrivals arrivals;
  private final Fetches fetches;
  private final Rescues rescues;
  private final Map<String, String> hostOfExecutor = new ConcurrentHashMap<>();
  private volatile List<?> cordoned = Collections.emptyList();
  private volatile List<?> toLeave = Collections.emptyList();
  private volatile List<Message> leftovers = Collections.emptyList();
  private Object gist = Collections.emptyList(); // of those, when the agent was last woken

  Cordons(Drainer shared, Manager manager, Events changed) {
    this.shared = shared;
    this.manager = manager;
    this.changed = changed;
    spark = shared.spark;
    arrivals = new Arrivals(spark, shared.slots);
    fetches = new Fetches(shared);
    rescues = new Rescues(fetches);
  }

  /** Null for none. They hold for as long as the lease does. */
  public void renew(List<?> hosts, List<?> hostsToLeave) {
    List<?> wasCordoned = cordoned;
    List<?> wasToLeave = toLeave;
    cordoned = hosts == null ? Collections.emptyList() : hosts;
    toLeave = hostsToLeave == null ? Collections.emptyList() : hostsToLeave;
    if (!cordoned.equals(wasCordoned) || !toLeave.equals(wasToLeave)) ordered.signal();
  }

  /** In the shape of the agent's policy::Leftovers; null if no host is cordoned. */
  public List<Message> leftovers() {
    List<Message> counted = leftovers;
    return counted.isEmpty() ? null : counted;
  }

  /** Whether it wants an executor for the sake of that data, even if it is idle. */
  public boolean needsPeer() {
    return rescues.needsPeer() && isLeaving();
  }

  /** This is known as soon as it registers, which is before the agent can name it. */
  public boolean isOnHostToLeave(String executor) {
    return isToLeave(hostOfExecutor.get(executor));
  }

  public void onRegistration(String executor, String host) {
    hostOfExecutor.put(executor, host);
    arrivals.keepIdle(executor, () -> isLeaving() && shared.lease.isOnLeavingNode(executor));
  }

  /** Runs until it is interrupted. */
  public void run() throws InterruptedException {
    while (true) {
      long seen = ordered.count();
      long restMs = LONGEST_REST_MS;
      try {
        restMs = countAndRescue();
      } catch (InterruptedException stopped) {
        throw stopped;
      } catch (Throwable fault) {
        if (spark.backend.isStopped()) return;
        rescues.stop();
        publish(Collections.emptyList()); // an old count could call the host safe
        Background.report("care of cordoned hosts", fault);
      }
      ordered.await(seen, restMs);
    }
  }

  boolean isToLeave(String host) {
    return toLeave.contains(host);
  }

  void forget(String executor) {
    hostOfExecutor.remove(executor);
  }

  private boolean isLeaving() {
    return !toLeave.isEmpty() && shared.lease.isRunning();
  }

  /** Returns how long to rest. */
  private long countAndRescue() throws Exception {
    long startMs = Background.nowMs();
    List<?> hosts = shared.lease.isRunning() ? cordoned : Collections.emptyList();
    if (hosts.isEmpty()) {
      rescues.stop();
      publish(Collections.emptyList());
      return cordoned.isEmpty() ? LONGEST_REST_MS : COUNT_EVERY_MS;
    }
    // Executors come first, so that one which ends meanwhile is counted either way.
    Map<String, Backend.Executor> executors = spark.backend.executors();
    Set<String> unemptied = new HashSet<>(executors.keySet());
    unemptied.removeIf(shared.ledger::isEmptied);
    List<Served> served = servedOn(hosts, executors.keySet());
    List<Message> counted = new ArrayList<>();
    for (Object host : hosts) {
      long there = unemptied.stream().filter(id -> executors.get(id).host.equals(host)).count();
      counted.add(describe((String) host, served).with("executors", there));
    }
    publish(counted);
    long restMs = Math.min(REST_PER_WORK * (Background.nowMs() - startMs), LONGEST_REST_MS);

    boolean needed = rescues.needsPeer();
    boolean more = rescues.advance(toRescue(served, executors.keySet()), Background.nowMs());
    if (needed != rescues.needsPeer()) changed.signal();
    return more ? 0 : Math.max(restMs, COUNT_EVERY_MS);
  }

  private List<Served> servedOn(List<?> hosts, Set<String> running) {
    List<Served> served = new ArrayList<>();
    if (!shared.settings.shuffleServed) return served;
    Set<String> staying = new HashSet<>(running);
    staying.removeIf(executor -> !shared.isStaying(executor));
    served.addAll(spark.blocks.parkedOnlyOn(hosts, running, staying));
    if (!spark.storesShuffleRemotely) {
      served.addAll(spark.mapOutputs.servedOn(hosts, spark.scheduler.reducerCounts()));
    }
    return served;
  }

  /** By host. A running executor's output is left to its drain. */
  private Map<String, List<Block>> toRescue(List<Served> served, Set<String> running) {
    Map<String, List<Block>> blocks = new HashMap<>();
    for (Served each : served) {
      String host = each.service.getHostString();
      if (running.contains(each.executor) || !isToLeave(host)) continue;
      if (each.shuffle != null && shared.settings.mapIdsRepeat) continue;
      blocks.computeIfAbsent(host, name -> new ArrayList<>()).add(new Block(each));
    }
    return blocks;
  }

  private Message describe(String host, List<Served> served) {
    long parked = 0;
    long shuffle = 0;
    for (Served each : served) {
      if (!each.service.getHostString().equals(host)) continue;
      if (each.shuffle == null) {
        parked += Math.max(1, each.bytes);
      } else {
        shuffle += Math.max(1, each.bytes);
      }
    }
    return new Message()
        .with("host", host)
        .with("parked_bytes", parked)
        .with("shuffle_bytes", shuffle)
        .with("readers", fetches.staleReaders(host))
        .with("driver", isOwn(host))
        .with("failure_limit", manager.failureLimit(shared.settings, fetches.count() > 0))
        .with("problem", problem(host, parked, shuffle));
  }

  private boolean isOwn(String host) {
    return ThisHost.isNamed(host) ||
        (manager.namesHostsAsSparkDoes() && ThisHost.hasAddressOf(host));
  }

  private String problem(String host, long parked, long shuffle) {
    if (shared.settings.shuffleServed && !manager.namesHostsAsSparkDoes()) {
      return "it uses a shuffle service, and its driver cannot tell on which nodes";
    }
    if (shuffle > 0 && shared.settings.mapIdsRepeat) {
      return "with spark.shuffle.useOldFetchProtocol, shuffle output cannot move";
    }
    return parked + shuffle > 0 ? rescues.problem(host) : "";
  }

  private void publish(List<Message> counted) {
    leftovers = counted;
    List<Object> values = new ArrayList<>();
    counted.forEach(each -> values.add(each.values));
    if (!values.equals(gist)) changed.signal();
    gist = values;
  }
}
