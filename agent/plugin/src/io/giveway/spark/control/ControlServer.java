package io.giveway.spark.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Reflect;
import java.io.DataInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Map;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The agent's way in: HTTP on loopback, with a token from a file that only this user can read. */
public final class ControlServer {
  private static final int MAX_BODY_BYTES = 4 << 20;
  private static final int MAX_THREADS = 16;
  private static final long EVENT_WAIT_MS = 20_000;

  private final Driver driver;
  private final Path controlFile;
  private final String token = new BigInteger(256, new SecureRandom()).toString(16);
  private final Object json = Reflect.create("com.fasterxml.jackson.databind.ObjectMapper");
  private final ThreadPoolExecutor threads = new ThreadPoolExecutor(0, MAX_THREADS, 60,
      TimeUnit.SECONDS, new SynchronousQueue<>(), work -> Background.thread("control", work::run));
  private final HttpServer server;
  private volatile long lastReportMs = Background.nowMs();

  /** Call from a daemon thread: the server's own thread inherits that. */
  public ControlServer(Driver driver, Path controlFile) throws IOException {
    this.driver = driver;
    this.controlFile = controlFile;
    // Without it, every reply waits 40 ms for a delayed acknowledgement.
    System.getProperties().putIfAbsent("sun.net.httpserver.nodelay", "true");
    server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    server.createContext("/", this::serve);
    server.setExecutor(threads);
    server.start();
  }

  long lastReportMs() {
    return lastReportMs;
  }

  void noteFaultOfAgent(String why) {
    driver.agentStatus.noteFault(why);
  }

  /** Writes the control file, unless it is there: cleaners of /tmp remove old files. */
  public void advertise(boolean evenIfPresent) throws IOException {
    if (!evenIfPresent && Files.exists(controlFile)) return;
    Path draft = Files.createTempFile(controlFile.getParent(), "giveway-", ".draft"); // mode 0600
    Files.write(draft,
        encode(new Message().with("port", server.getAddress().getPort()).with("token", token)));
    Files.move(draft, controlFile, StandardCopyOption.ATOMIC_MOVE);
  }

  public void stop() throws IOException {
    Files.deleteIfExists(controlFile);
    server.stop(0);
    threads.shutdownNow();
  }

  private void serve(HttpExchange exchange) throws IOException {
    int status = 200;
    Message reply;
    try {
      String offered = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
      if (MessageDigest.isEqual(("Bearer " + token).getBytes(UTF_8), offered.getBytes(UTF_8))) {
        reply = answer(exchange);
      } else {
        status = 401;
        reply = new Message().with("error", "the token is missing or wrong");
      }
    } catch (InterruptedException | RuntimeException fault) {
      status = 400;
      reply = new Message().with("error", Background.describe(fault));
    }
    byte[] body = encode(reply);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  private Message answer(HttpExchange exchange) throws IOException, InterruptedException {
    String route = exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath();
    switch (route) {
      case "GET /v1/report":
        lastReportMs = Background.nowMs();
        return Report.of(driver);
      case "POST /v1/events":
        long seen = body(exchange).number("count");
        return new Message().with("count", driver.changed.await(seen, EVENT_WAIT_MS));
      case "POST /v1/orders":
        driver.obey(body(exchange));
        return new Message();
      case "POST /v1/display":
        driver.agentStatus.receive(body(exchange));
        return new Message();
      default:
        throw new IllegalArgumentException("no such route");
    }
  }

  private Message body(HttpExchange exchange) throws IOException {
    int length = Integer.parseInt(exchange.getRequestHeaders().getFirst("Content-Length"));
    if (length > MAX_BODY_BYTES) throw new IllegalArgumentException("the body is above 4 MiB");
    byte[] bytes = new byte[length];
    new DataInputStream(exchange.getRequestBody()).readFully(bytes);
    return Message.of(Reflect.call(json, "readValue", bytes, Map.class));
  }

  private byte[] encode(Message message) {
    return (byte[]) Reflect.call(json, "writeValueAsBytes", message.values);
  }
}
