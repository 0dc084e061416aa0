package giveway.check;

import static giveway.check.Options.timeout;

import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Assertions, and waiting with a limit. */
final class Expect {
  interface Step {
    void run() throws Exception;
  }

  private Expect() {}

  static <T> T await(Future<T> f) throws Exception {
    return f.get(timeout(), TimeUnit.SECONDS);
  }

  static void require(boolean condition, String complaint) {
    if (!condition) throw new AssertionError(complaint);
  }

  static void same(String what, byte[] expected, byte[] actual) {
    int at = Arrays.mismatch(expected, actual);
    require(at < 0,
        what + ": expected " + expected.length + " bytes, got " + actual.length +
            ", first difference at " + at);
  }

  /** The step has to end in an error; silence does not count. Error texts are not compared. */
  static void refused(Step step) {
    try {
      step.run();
    } catch (Exception e) {
      require(!(unwrap(e) instanceof TimeoutException), "no answer where an error was due");
      return;
    }
    throw new AssertionError("succeeded where an error was due");
  }

  static Throwable unwrap(Throwable t) {
    return t instanceof ExecutionException && t.getCause() != null ? t.getCause() : t;
  }

  static String brief(Throwable t) {
    String line = unwrap(t).toString().lines().findFirst().orElse("");
    return line.substring(0, Math.min(line.length(), 240));
  }
}
