package giveway.check;

import static giveway.check.Options.authOn;
import static giveway.check.Options.host;
import static giveway.check.Options.option;
import static giveway.check.Options.port;
import static giveway.check.Options.settings;
import static giveway.check.Options.timeout;

import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.spark.network.sasl.SecretKeyHolder;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.ExternalBlockStoreClient;
import org.apache.spark.network.shuffle.SimpleDownloadFile;
import org.apache.spark.network.shuffle.protocol.FetchShuffleBlocks;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/** Spark's clients, set up as the command line says. */
final class Clients {
  static final String APP = "app-check-" + Long.toHexString(System.nanoTime());

  /** Passing this to a fetch makes the client send StreamRequest instead of ChunkFetchRequest. */
  static final DownloadFileManager TO_DISK = new DownloadFileManager() {
    @Override
    public DownloadFile createTempFile(TransportConf conf) {
      return new SimpleDownloadFile(
          Store.scratch.resolve("download-" + UUID.randomUUID()).toFile(), conf);
    }
    @Override
    public boolean registerTempFileToClean(DownloadFile file) {
      return false;
    }
  };

  private Clients() {}

  static TransportConf conf(String... extraPairs) {
    Map<String, String> all = new HashMap<>(settings);
    for (int i = 0; i < extraPairs.length; i += 2) all.put(extraPairs[i], extraPairs[i + 1]);
    return new TransportConf("shuffle", new MapConfigProvider(all));
  }

  static SecretKeyHolder keys(String secret) {
    return new SecretKeyHolder() {
      @Override
      public String getSaslUser(String app) {
        return "sparkSaslUser";
      }
      @Override
      public String getSecretKey(String app) {
        return secret;
      }
    };
  }

  /** The client an executor uses. It reconnects silently when its connection drops. */
  static ExternalBlockStoreClient storeClient(String app, TransportConf conf) {
    var client =
        new ExternalBlockStoreClient(conf, keys(option("secret", "")), authOn(), timeout() * 1000L);
    client.init(app);
    return client;
  }

  static Replies fetch(BlockStoreClient via, Store store, boolean toDisk, String... ids) {
    Replies replies = new Replies(ids);
    via.fetchBlocks(host, port, store.execId, ids, replies, toDisk ? TO_DISK : null);
    return replies;
  }

  static FetchShuffleBlocks request(String app, int... reduces) {
    return new FetchShuffleBlocks(app, "1", 0, new long[] {0}, new int[][] {reduces}, false);
  }
}
