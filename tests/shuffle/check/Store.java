package giveway.check;

import static giveway.check.Options.host;
import static giveway.check.Options.port;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.network.shuffle.ExternalBlockStoreClient;
import org.apache.spark.network.shuffle.protocol.ExecutorShuffleInfo;

/** One executor's local directories, and the files it would have written there. */
final class Store {
  static final String SORT_MANAGER = "org.apache.spark.shuffle.sort.SortShuffleManager";
  static Path scratch;

  final String execId;
  final String[] dirs;
  final int subDirs;
  final Map<String, byte[]> blocks = new ConcurrentHashMap<>();
  final Random random = new Random();

  /** The directory names are appended to the scratch path as given, odd slashes included. */
  Store(String execId, int subDirs, String... names) {
    this.execId = execId;
    this.subDirs = subDirs;
    dirs = Stream.of(names).map(n -> scratch + "/" + n).toArray(String[] ::new);
  }

  Store(String execId) {
    this(execId, 64, "blockmgr-" + execId);
  }

  Path path(String name) throws IOException {
    int hash = name.hashCode() == Integer.MIN_VALUE ? 0 : Math.abs(name.hashCode());
    Path dir = Path.of(dirs[hash % dirs.length], "%02x".formatted(hash / dirs.length % subDirs));
    return Files.createDirectories(dir).resolve(name);
  }

  Path mapFile(int shuffle, long map, String suffix) throws IOException {
    return path("shuffle_" + shuffle + "_" + map + "_0." + suffix);
  }

  byte[] noise(int size) {
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    return bytes;
  }

  /** Writes one map output with the given partition sizes and returns its block ids. */
  String[] writeMap(int shuffle, long map, int... sizes) throws IOException {
    String[] ids = new String[sizes.length];
    var data = new ByteArrayOutputStream();
    for (int r = 0; r < sizes.length; r++) {
      ids[r] = blockId(shuffle, map, r);
      blocks.put(ids[r], noise(sizes[r]));
      data.write(blocks.get(ids[r]));
    }
    writeFiles(shuffle, map, data.toByteArray(), sizes);
    return ids;
  }

  void writeFiles(int shuffle, long map, byte[] data, int[] sizes) throws IOException {
    ByteBuffer index = ByteBuffer.allocate(8 * (sizes.length + 1)).putLong(0);
    long end = 0;
    for (int size : sizes) index.putLong(end += size);
    Files.write(mapFile(shuffle, map, "data"), data);
    Files.write(mapFile(shuffle, map, "index"), index.array());
  }

  String writeRdd(int rdd, int split, int size) throws IOException {
    String id = "rdd_" + rdd + "_" + split;
    blocks.put(id, noise(size));
    Files.write(path(id), blocks.get(id));
    return id;
  }

  /** A five-part id names the partitions start (inclusive) to end (exclusive) of one map. */
  byte[] expected(String id) throws IOException {
    String[] p = id.split("_");
    if (p.length < 5) return blocks.get(id);
    var all = new ByteArrayOutputStream();
    for (int r = Integer.parseInt(p[3]); r < Integer.parseInt(p[4]); r++) {
      all.write(blocks.get(blockId(Integer.parseInt(p[1]), Long.parseLong(p[2]), r)));
    }
    return all.toByteArray();
  }

  Store register(ExternalBlockStoreClient client) throws Exception {
    for (String dir : dirs) Files.createDirectories(Path.of(dir));
    client.registerWithShuffleServer(host, port, execId, info());
    return this;
  }

  ExecutorShuffleInfo info() {
    return new ExecutorShuffleInfo(dirs, subDirs, SORT_MANAGER);
  }

  /** Writes that many small map outputs and returns one block of each. */
  static String[] column(Store store, int shuffle, int maps) throws IOException {
    String[] ids = new String[maps];
    for (int m = 0; m < maps; m++) ids[m] = store.writeMap(shuffle, m, 10, 1 + m * 7, 30)[1];
    return ids;
  }

  static String blockId(int shuffle, long map, int reduce) {
    return "shuffle_" + shuffle + "_" + map + "_" + reduce;
  }

  static int[] repeat(int count, int value) {
    return IntStream.range(0, count).map(i -> value).toArray();
  }
}
