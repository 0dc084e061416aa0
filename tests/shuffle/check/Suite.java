package giveway.check;

import static giveway.check.Clients.APP;
import static giveway.check.Clients.conf;
import static giveway.check.Clients.storeClient;
import static giveway.check.Expect.brief;
import static giveway.check.Options.option;

import giveway.check.Expect.Step;
import java.io.IOException;
import org.apache.spark.network.shuffle.ExternalBlockStoreClient;

/** Runs and counts the conformance cases, and holds the executor that most of them read from. */
final class Suite {
  interface WireStep {
    void run(Wire wire) throws Exception;
  }

  final ExternalBlockStoreClient client = storeClient(APP, conf());
  final Store main = new Store("1");
  final String[] mixed = main.writeMap(0, 0, 100, 0, 1, 4096, 70_000, 0, 0, 3 << 20, 17, 0);
  private int passed;
  private int failed;
  private int skipped;

  Suite() throws IOException {}

  boolean registerMain() {
    attempt("register an executor", () -> main.register(client));
    return failed == 0;
  }

  boolean summarize() {
    System.out.println(passed + " passed, " + failed + " failed" +
        (skipped > 0 ? ", " + skipped + " skipped" : ""));
    return failed == 0;
  }

  static boolean selected(String name) {
    return name.contains(option("only", ""));
  }

  void check(String name, Step step) {
    if (selected(name)) attempt(name, step);
  }

  private void attempt(String name, Step step) {
    try {
      step.run();
      passed++;
      System.out.println("ok   " + name);
    } catch (Exception | AssertionError e) {
      failed++;
      System.out.println("FAIL " + name + ": " + brief(e));
    }
  }

  /** Runs a step on its own connection, then proves that this connection still serves. */
  void checkOnWire(String name, WireStep step) {
    check(name, () -> {
      try (Wire wire = new Wire()) {
        step.run(wire);
        wire.fetch(main.execId, false, mixed[0], mixed[4]).verify(main);
      }
    });
  }

  void skip(String name, String reason) {
    skipped++;
    System.out.println("skip " + name + " (" + reason + ")");
  }
}
