package giveway.check;

import static giveway.check.Clients.APP;
import static giveway.check.Clients.conf;
import static giveway.check.Clients.fetch;
import static giveway.check.Clients.storeClient;
import static giveway.check.Expect.require;
import static giveway.check.Store.SORT_MANAGER;
import static giveway.check.Store.column;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.network.shuffle.protocol.ExecutorShuffleInfo;
import org.apache.spark.network.shuffle.protocol.RegisterExecutor;

/** Registration, and where files lie. */
final class LayoutCases extends Cases {
  LayoutCases(Suite suite) {
    super(suite);
  }

  void checkLayout(String name, Store store) {
    check(name, () -> {
      verify(store.register(client), column(store, 0, 60));
      verify(store, store.writeRdd(1, 1, 100));
      require(Arrays.equals(store.dirs, localDirs(store.execId).get(store.execId)),
          "local dirs must be echoed exactly as registered");
    });
  }

  @Override
  void run() throws Exception {
    checkLayout("three local dirs", new Store("2", 64, "a/bm", "b/bm", "c/bm"));
    checkLayout("one sub-directory", new Store("3", 1, "one-a", "one-b"));
    checkLayout("1000 sub-directories", new Store("4", 1000, "wide"));
    checkLayout("double and trailing slashes", new Store("5", 64, "/s//t", "u/", "v///w//"));
    check("non-ASCII and spaces in dirs", () -> {
      Store store = new Store("ex\u00e9c", 64, "donn\u00e9es \u78c1\u76d8", "x\ud83d\ude00y");
      verify(store.register(client), column(store, 0, 20));
    });
    check("file name whose hash is Integer.MIN_VALUE", () -> {
      Store store = new Store("6", 64, "min-a", "min-b", "min-c").register(client);
      String id = store.writeRdd(14343, 893159, 50);
      require(id.hashCode() == Integer.MIN_VALUE, "bad fixture");
      verify(store, id);
    });
    check("registering again replaces the dirs", () -> {
      for (String dir : List.of("first", "second")) {
        Store store = new Store("7", 64, dir).register(client);
        verify(store, store.writeMap(0, 0, dir.length(), 40));
      }
    });
    check("same executor id in two applications", () -> {
      try (var other = storeClient(APP + "-other", conf())) {
        Store store = new Store("1", 64, "other-app").register(other);
        fetch(other, store, false, store.writeMap(0, 0, 55, 66)).verify(store);
        verify(main, mixed[0]);
      }
    });
    checkOnWire("shuffle manager with a JSON suffix", wire -> {
      Store store = new Store("8");
      String[] ids = store.writeMap(0, 0, 10);
      String manager = SORT_MANAGER + ":{\"mergeDir\":\"merge_manager\"}";
      ByteBuffer reply =
          wire.rpc(new RegisterExecutor(APP, "8", new ExecutorShuffleInfo(store.dirs, 64, manager))
                  .toByteBuffer());
      require(!reply.hasRemaining(), "the reply to RegisterExecutor must be empty");
      verify(store, ids);
    });
  }
}
