package giveway.check;

import static giveway.check.Clients.fetch;
import static giveway.check.Expect.await;
import static giveway.check.Options.host;
import static giveway.check.Options.port;

import giveway.check.Expect.Step;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.shuffle.ExternalBlockStoreClient;

/** What every group of conformance cases works with. */
abstract class Cases {
  final Suite suite;
  final ExternalBlockStoreClient client;
  final Store main;
  final String[] mixed;

  Cases(Suite suite) {
    this.suite = suite;
    client = suite.client;
    main = suite.main;
    mixed = suite.mixed;
  }

  abstract void run() throws Exception;

  void check(String name, Step step) {
    suite.check(name, step);
  }

  void checkOnWire(String name, Suite.WireStep step) {
    suite.checkOnWire(name, step);
  }

  void verify(Store store, String... ids) throws Exception {
    fetch(client, store, false, ids).verify(store);
  }

  Map<String, String[]> localDirs(String... execIds) throws Exception {
    var reply = new CompletableFuture<Map<String, String[]>>();
    client.getHostLocalDirs(host, port, execIds, reply);
    return await(reply);
  }
}
