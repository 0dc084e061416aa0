package giveway.check;

import static giveway.check.Clients.APP;
import static giveway.check.Clients.conf;
import static giveway.check.Clients.storeClient;
import static giveway.check.Expect.await;
import static giveway.check.Options.host;
import static giveway.check.Options.option;
import static giveway.check.Options.port;
import static giveway.check.Store.blockId;
import static giveway.check.Store.repeat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.ExternalBlockStoreClient;

/** Closed loop over files in the page cache. Lengths are checked; contents are conform's job. */
final class Bench {
  final String pid = option("pid", null);
  final List<ExternalBlockStoreClient> clients = new ArrayList<>();
  final Store store = new Store("bench", 64, "disk0", "disk1");

  boolean run() throws Exception {
    for (int i = option("connections", 2); i > 0; i--) clients.add(storeClient(APP, conf()));
    store.register(clients.get(0));
    System.out.printf("%8s %-7s %7s %9s %7s %7s %7s %9s %10s %9s %9s %8s%n", "bytes", "pattern",
        "per-req", "blocks/s", "MB/s", "p50-ms", "p99-ms", "cli-cores", "srv-s/Mblk", "srv-s/GB",
        "srv-cores", "peak-MiB");
    int shuffle = 0;
    for (String text : option("sizes", "1024,32768,1048576").split(",")) {
      int size = Integer.parseInt(text);
      int reduces = Math.max(1, Math.min(200, (8 << 20) / size));
      if (size > 8192) reduces = Math.min(reduces, 100);
      int maps =
          (int) Math.max(1, Math.min(option("maps", 1000), (320L << 20) / ((long) size * reduces)));
      byte[] data = store.noise(size * reduces);
      for (int m = 0; m < maps; m++) store.writeFiles(shuffle, m, data, repeat(reduces, size));
      for (String pattern : option("patterns", "spread,dense").split(",")) {
        if (!pattern.matches("spread|dense")) throw new IllegalArgumentException(pattern);
        measure(size, pattern, plan(shuffle, size, maps, reduces, pattern.equals("spread")));
      }
      shuffle++;
    }
    return true;
  }

  /** Equal-sized requests that name no block twice, in a fixed random order. */
  static List<String[]> plan(int shuffle, int size, int maps, int reduces, boolean spread) {
    int outer = spread ? reduces : maps, inner = spread ? maps : reduces;
    int count =
        Math.min(inner, Math.min(option("per-request", 100), Math.max(1, (8 << 20) / size)));
    List<String[]> requests = new ArrayList<>();
    for (int o = 0; o < outer; o++) {
      for (int first = 0; first + count <= inner; first += count) {
        String[] ids = new String[count];
        for (int i = 0; i < count; i++) {
          ids[i] = spread ? blockId(shuffle, first + i, o) : blockId(shuffle, o, first + i);
        }
        requests.add(ids);
      }
    }
    Collections.shuffle(requests, new Random(1));
    return requests;
  }

  void measure(int size, String pattern, List<String[]> requests) throws Exception {
    drive(requests, size, option("warmup", 3));
    double server = pid == null ? 0 : cpuSeconds(pid), self = cpuSeconds("self");
    long start = System.nanoTime();
    long[] nanos = drive(requests, size, option("seconds", 5));
    double wall = (System.nanoTime() - start) / 1e9;
    self = cpuSeconds("self") - self;
    server = pid == null ? Double.NaN : cpuSeconds(pid) - server;
    int perRequest = requests.get(0).length;
    double blocks = (double) nanos.length * perRequest, bytes = blocks * size;
    System.out.printf(Locale.ROOT,
        "%8d %-7s %7d %9.0f %7.0f %7.2f %7.2f %9.2f %10.3f %9.3f %9.2f %8.1f%n", size, pattern,
        perRequest, blocks / wall, bytes / wall / 1e6, nanos[nanos.length / 2] / 1e6,
        nanos[(int) (nanos.length * 0.99)] / 1e6, self / wall, server / blocks * 1e6,
        server / bytes * 1e9, server / wall, pid == null ? Double.NaN : peakMiB(pid));
  }

  /** Returns the sorted latency of every request completed. */
  long[] drive(List<String[]> requests, int size, int seconds) throws Exception {
    long deadline = System.nanoTime() + seconds * 1_000_000_000L;
    int limit = option("max-requests", 1_000_000);
    AtomicInteger next = new AtomicInteger();
    List<Callable<long[]>> loops = new ArrayList<>();
    for (ExternalBlockStoreClient client : clients) {
      for (int d = option("depth", 2); d > 0; d--) {
        loops.add(() -> {
          LongStream.Builder nanos = LongStream.builder();
          for (int n; System.nanoTime() < deadline && (n = next.getAndIncrement()) < limit;) {
            nanos.add(timeRequest(client, requests.get(n % requests.size()), size));
          }
          return nanos.build().toArray();
        });
      }
    }
    ExecutorService pool = Executors.newFixedThreadPool(loops.size());
    try {
      LongStream all = LongStream.empty();
      for (Future<long[]> f : pool.invokeAll(loops))
        all = LongStream.concat(all, LongStream.of(f.get()));
      return all.sorted().toArray();
    } finally {
      pool.shutdownNow();
    }
  }

  long timeRequest(BlockStoreClient client, String[] ids, int size) throws Exception {
    var done = new CompletableFuture<Long>();
    var left = new AtomicInteger(ids.length);
    long start = System.nanoTime();
    client.fetchBlocks(host, port, store.execId, ids, new BlockFetchingListener() {
      @Override
      public void onBlockFetchSuccess(String id, ManagedBuffer data) {
        if (data.size() != size)
          onBlockFetchFailure(id, new IOException(id + ": wrong length"));
        else if (left.decrementAndGet() == 0)
          done.complete(System.nanoTime() - start);
      }
      @Override
      public void onBlockFetchFailure(String id, Throwable t) {
        done.completeExceptionally(t);
      }
    }, null);
    return await(done);
  }

  /** User plus system time of all threads; /proc counts in hundredths of a second. */
  static double cpuSeconds(String pid) throws IOException {
    String stat = Files.readString(Path.of("/proc", pid, "stat"));
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
    return (Long.parseLong(fields[11]) + Long.parseLong(fields[12])) / 100.0;
  }

  static double peakMiB(String pid) throws IOException {
    return Files.readAllLines(Path.of("/proc", pid, "status"))
        .stream()
        .filter(line -> line.startsWith("VmHWM:"))
        .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
        .sum();
  }
}
