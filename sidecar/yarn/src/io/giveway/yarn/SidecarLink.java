package io.giveway.yarn;

import static io.giveway.yarn.GivewayShuffleService.LOG;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.concurrent.TimeUnit;

/**
 * The thread that carries the outbox to the sidecar. Java 8 and 11 have no Unix sockets, so it goes
 * through a child process, which waits for the sidecar and exits when either side goes away.
 */
final class SidecarLink {
  private static final long SHORTEST_PAUSE_MILLIS = 100;
  private static final long LONGEST_PAUSE_MILLIS = 10_000;
  private static final long RELAY_CHECK_MILLIS = 250;
  private static final int MAX_REPLY_BYTES = 16 << 10;

  private final Outbox outbox;
  private final String program;
  private final String socket;
  private final Thread thread = new Thread(this::run, "giveway-shuffle link");
  private volatile Process relay;
  private volatile boolean stopped;
  private long pauseMillis = SHORTEST_PAUSE_MILLIS;

  SidecarLink(Outbox outbox, String program, String socket) {
    this.outbox = outbox;
    this.program = program;
    this.socket = socket;
  }

  void start() {
    thread.setDaemon(true);
    thread.start();
  }

  void stop() {
    stopped = true;
    thread.interrupt();
    if (relay != null) relay.destroyForcibly();
  }

  private void run() {
    try {
      while (!stopped) {
        String problem = attempt();
        if (!stopped) LOG.warn("No link to giveway-shuffle at " + socket + ": " + problem);
        Thread.sleep(pauseMillis);
        pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
      }
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns why the link ended, or never came up. */
  private String attempt() throws InterruptedException {
    try {
      relay = new ProcessBuilder(program, "--yarn-relay", socket).start();
    } catch (IOException | RuntimeException | OutOfMemoryError failed) {
      // An uncaught error on any thread stops a NodeManager, and a lack of threads is one.
      return failed + ". Check giveway.shuffle.program in yarn-site.xml";
    }
    try {
      LOG.info("Waiting for giveway-shuffle at " + socket);
      String refusal = stopped ? "stopping" : exchange(Message.hello());
      if (!refusal.isEmpty()) return refusal;
      LOG.info("Connected to giveway-shuffle at " + socket);
      pauseMillis = SHORTEST_PAUSE_MILLIS;
      deliver();
      return lastWords();
    } catch (IOException closed) {
      return lastWords();
    } finally {
      outbox.disconnected();
      relay.destroyForcibly();
    }
  }

  private void deliver() throws IOException, InterruptedException {
    outbox.connected();
    while (relay.isAlive()) {
      Message message = outbox.next(RELAY_CHECK_MILLIS);
      if (message == null) continue;
      String refusal = exchange(message);
      if (!refusal.isEmpty()) {
        LOG.warn("giveway-shuffle refused " + message.application + ": " + refusal);
      }
      outbox.delivered(message);
    }
  }

  /** Returns the sidecar's objection, or nothing. */
  private String exchange(Message message) throws IOException {
    relay.getOutputStream().write(message.bytes);
    relay.getOutputStream().flush();
    DataInputStream in = new DataInputStream(relay.getInputStream());
    int size = in.readInt();
    if (size < 0 || size > MAX_REPLY_BYTES) throw new IOException("not a reply");
    byte[] reply = new byte[size];
    in.readFully(reply);
    return new String(reply, UTF_8);
  }

  private String lastWords() throws InterruptedException {
    if (!relay.waitFor(1, TimeUnit.SECONDS)) return "something else answers there";
    try {
      String line =
          new BufferedReader(new InputStreamReader(relay.getErrorStream(), UTF_8)).readLine();
      return line != null ? line : "it closed the connection";
    } catch (IOException unreadable) {
      return unreadable.toString();
    }
  }
}
