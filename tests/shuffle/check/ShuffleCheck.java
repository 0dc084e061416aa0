package giveway.check;

import static giveway.check.Expect.brief;
import static giveway.check.Options.option;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/**
 * Black-box conformance check and benchmark for an external shuffle service, driven through
 * Spark's own client classes (3.5 or 4.x). The server must see the same file system as this
 * program. Non-ASCII directory names need a UTF-8 locale on both sides.
 */
public final class ShuffleCheck {
  private ShuffleCheck() {}

  public static void main(String[] args) throws Exception {
    Options.parse(args);
    Path parent = Path.of(option("dir", System.getProperty("java.io.tmpdir"))).toAbsolutePath();
    Path scratch = Files.createTempDirectory(Files.createDirectories(parent), "shufflecheck-");
    Store.scratch = scratch;
    boolean ok = false;
    try {
      ok = args[0].equals("conform") ? conform() : new Bench().run();
    } catch (Exception e) {
      System.out.println("FAIL " + args[0] + ": " + brief(e));
    } finally {
      if (option("keep", "false").equals("true"))
        System.err.println("kept " + scratch);
      else
        deleteTree(scratch);
    }
    System.exit(ok ? 0 : 1);
  }

  private static boolean conform() throws Exception {
    Suite suite = new Suite();
    if (suite.registerMain()) {
      new FetchCases(suite).run();
      new LayoutCases(suite).run();
      new ManagementCases(suite).run();
      new ErrorCases(suite).run();
    }
    return suite.summarize();
  }

  private static void deleteTree(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      paths.sorted(Comparator.reverseOrder()).forEach(p -> p.toFile().delete());
    }
  }
}
