package io.giveway.spark.managers;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.module;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Reflect;
import io.giveway.spark.common.Settings;
import io.giveway.spark.internals.Env;
import io.giveway.spark.internals.Rpc;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Spark's own master. */
final class Standalone implements Manager {
  private static final long ASK_EVERY_MS = 5_000;
  private static final long LOOK_EVERY_MS = 500;
  private static final int USUAL_MAX_RETRIES = 10; // the master's spark.deploy.maxExecutorRetries

  private final List<String> addresses;
  private final List<String> urls = new CopyOnWriteArrayList<>();
  private final String proxyUser = proxyUser(); // known only to the thread that starts Spark

  Standalone(String master) {
    addresses = Settings.list(master.replace("spark://", ""));
  }

  @Override
  public String kind() {
    return "standalone";
  }

  @Override
  public List<String> urls() {
    return urls;
  }

  @Override
  public boolean countsDecommissioned() {
    return false;
  }

  @Override
  public Integer failureLimit(Settings settings, boolean othersRun) {
    return othersRun ? null : Integer.valueOf(USUAL_MAX_RETRIES);
  }

  @Override
  public List<Thread> start(Application application) {
    List<Thread> threads = new ArrayList<>();
    for (String address : addresses) {
      threads.add(Background.start("search for the master", () -> find(application, address)));
    }
    if (application.cap != null) {
      threads.add(Background.start("watch for a new master", () -> followMaster(application)));
    }
    return threads;
  }

  /** Unlike the other managers, the master is told only the account, even with --proxy-user. */
  @Override
  public void describe(Application application, Message report) {
    if (application.settings.user.isEmpty()) report.with("user", proxyUser);
  }

  /** Empty if there is none. */
  private static String proxyUser() {
    try {
      Class<?> users = Reflect.type("org.apache.hadoop.security.UserGroupInformation");
      Object user = users.getMethod("getCurrentUser").invoke(null);
      return call(user, "getRealUser") == null ? "" : (String) call(user, "getShortUserName");
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * A master that takes over knows only how many executors an application first asked for, and
   * Spark asks again only when its own target changes. One that has given all away would wait for
   * ever.
   */
  private static void followMaster(Application application) throws InterruptedException {
    Object client = Rpc.localEndpoint(".StandaloneAppClient$ClientEndpoint");
    Object informed = Reflect.get(client, "master");
    while (true) {
      Thread.sleep(LOOK_EVERY_MS);
      Object master = Reflect.get(client, "master");
      if (master == informed) continue;
      if (application.backend.repeatRequest()) {
        informed = master;
      } else {
        Thread.sleep(ASK_EVERY_MS);
      }
    }
  }

  /** Only the master knows its web port; `address` is host:port from spark.master. */
  private static String webUrl(String address) {
    Object rpcAddress =
        call(module("org.apache.spark.rpc.RpcAddress"), "fromSparkURL", "spark://" + address);
    Object master = call(Env.RPC.get(), "setupEndpointRef", rpcAddress, "Master");
    Object ports = Rpc.ask(
        master, module("org.apache.spark.deploy.master.MasterMessages$BoundPortsRequest"), 10_000);
    return "http://" + call(rpcAddress, "host") + ":" + call(ports, "webUIPort");
  }

  private void find(Application application, String address) throws InterruptedException {
    while (true) {
      try {
        urls.add(webUrl(address));
        application.changed.signal();
        return;
      } catch (RuntimeException standbyIsDown) {
        Thread.sleep(ASK_EVERY_MS);
      }
    }
  }
}
