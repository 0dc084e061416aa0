package io.giveway.spark.ui;

import io.giveway.spark.common.Background;
import io.giveway.spark.internals.Served;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The cached partitions that only shuffle services hold. Spark's own figures leave them out. */
final class ParkedCache {
  private static final long FRESH_FOR_MS = 1_000;
  private static final long PROBES_END_AFTER_MS = 2_500;
  private static final int PROBES_AT_ONCE = 16;
  private static final int LONGEST_NAME = 200;

  private static final class Rdd {
    final Set<String> blocks = new HashSet<>();
    final Map<String, Long> reachableBytes = new HashMap<>(); // by block
    final Set<String> hosts = new TreeSet<>();
  }

  private final Supplier<List<Served>> listing;
  private final IntFunction<String> nameOfRdd;
  private final Predicate<InetSocketAddress> answers;
  private Map<Integer, Rdd> rdds;
  private long countedMs;

  ParkedCache(Supplier<List<Served>> listing, IntFunction<String> nameOfRdd,
      Predicate<InetSocketAddress> answers) {
    this.listing = listing;
    this.nameOfRdd = nameOfRdd;
    this.answers = answers;
  }

  /** If nothing is parked, it writes a heading only if `evenIfEmpty`. */
  void write(boolean evenIfEmpty, Html html) throws InterruptedException {
    List<Object[]> rows = new ArrayList<>();
    count().forEach((id, rdd) -> {
      String name = nameOfRdd.apply(id);
      long bytes = rdd.reachableBytes.values().stream().mapToLong(Long::longValue).sum();
      rows.add(new Object[] {id,
          name.length() > LONGEST_NAME ? name.substring(0, LONGEST_NAME) + "..." : name,
          rdd.reachableBytes.size(), new Html.Amount(bytes, html.style.bytes(bytes)),
          rdd.blocks.size() - rdd.reachableBytes.size(), String.join(", ", rdd.hosts)});
    });
    if (evenIfEmpty || !rows.isEmpty()) html.heading("Parked RDDs (" + rows.size() + ")");
    if (rows.isEmpty()) return;
    html.paragraph("The executors that cached these partitions have ended. Their hosts' shuffle "
        +
        "services serve them from disk, so only those that cannot be reached are computed again.");
    html.table("giveway-parked", rows, "ID", "RDD Name", "Parked Partitions", "Size on Disk",
        "Unreachable Partitions", "Hosts");
  }

  private synchronized Map<Integer, Rdd> count() throws InterruptedException {
    if (rdds != null && Background.nowMs() - countedMs < FRESH_FOR_MS) return rdds;
    List<Served> blocks = listing.get();
    Map<InetSocketAddress, Boolean> probed = probe(blocks);
    rdds = new TreeMap<>();
    for (Served block : blocks) {
      Rdd rdd = rdds.computeIfAbsent(block.rdd, id -> new Rdd());
      Boolean answered = probed.get(block.service);
      String remark = answered == null ? " (not checked)" : answered ? "" : " (no answer)";
      rdd.blocks.add(block.name);
      rdd.hosts.add(block.service.getHostString() + remark);
      if (answered == null || answered) rdd.reachableBytes.put(block.name, block.bytes);
    }
    countedMs = Background.nowMs();
    return rdds;
  }

  /** Spark goes on listing the blocks of a host that has gone. */
  private Map<InetSocketAddress, Boolean> probe(List<Served> blocks) throws InterruptedException {
    Map<InetSocketAddress, Boolean> probed = new ConcurrentHashMap<>();
    ExecutorService threads = Executors.newFixedThreadPool(
        PROBES_AT_ONCE, work -> Background.thread("probe of shuffle services", work::run));
    try {
      blocks.stream()
          .map(block -> block.service)
          .distinct()
          .forEach(service -> threads.execute(() -> probed.put(service, answers.test(service))));
      threads.shutdown();
      threads.awaitTermination(PROBES_END_AFTER_MS, TimeUnit.MILLISECONDS);
      return new HashMap<>(probed);
    } finally {
      threads.shutdownNow();
    }
  }
}
