package io.giveway.spark.managers;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.path;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Reflect;
import io.giveway.spark.common.StandAside;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkConf;

/** Kubernetes, where the driver itself creates and deletes its executors' pods. */
final class Kubernetes implements Manager {
  private static final String PREFIX = "spark.kubernetes.";
  private static final String[] CREDENTIALS = {
      "caCertFile", "clientCertFile", "clientKeyFile", "oauthToken", "oauthTokenFile"};

  private final Object spark;
  // It may hold a token. Only the agent reads it, and publishes nothing of it but the pod.
  private final Map<String, String> settings = new ConcurrentHashMap<>();
  private volatile PendingPods pending;
  private volatile boolean limitsCpu;

  Kubernetes(Object spark) {
    this.spark = spark;
    SparkConf conf = (SparkConf) call(spark, "conf");
    String allocator = conf.get(PREFIX + "allocation.pods.allocator", "direct");
    if (!allocator.equals("direct")) {
      throw new StandAside("it needs " + PREFIX + "allocation.pods.allocator=direct");
    }
    settings.put("namespace", conf.get(PREFIX + "namespace", "default"));
    boolean inPod = conf.getBoolean(PREFIX + "submitInDriver", false);
    if (!inPod) settings.put("context", conf.get(PREFIX + "context", ""));
    for (String name : CREDENTIALS) {
      String value =
          conf.get(PREFIX + "authenticate." + (inPod ? "driver.mounted." : "") + name, "");
      if (!value.isEmpty()) settings.put(name, value);
    }
  }

  @Override
  public String kind() {
    return "kubernetes";
  }

  @Override
  public List<String> urls() {
    return Collections.singletonList(settings.get("master"));
  }

  @Override
  public Map<String, String> settings() {
    return settings;
  }

  @Override
  public List<Thread> start(Application application) {
    Object allocator = Reflect.get(call(spark, "schedulerBackend"), "podAllocator");
    Object client = Reflect.get(allocator, "kubernetesClient");
    // In a pod this is not spark.master, which is the submitter's way to the server.
    settings.put("master", call(client, "getMasterUrl").toString());
    Object profile = path(spark, "resourceProfileManager", "defaultResourceProfile");
    Admission admission = new Admission(
        allocator, profile, application.id, settings.get("namespace"), (pod, text) -> {
          settings.put("pod", text);
          limitsCpu = pod.limitsCpu;
          application.executors.limitStorage(pod.storageLimitBytes);
          application.changed.signal();
        });
    List<Thread> threads = new ArrayList<>();
    threads.add(Background.start("dry run of a pod", admission::keepAsking));
    if (application.cap == null) return threads;
    Object pods = call(call(client, "pods"), "inNamespace", settings.get("namespace"));
    pending = new PendingPods(application, allocator, pods);
    threads.add(Background.start("care of pending pods", pending::keepCapped));
    if (RefusedPods.areCounted(allocator)) {
      threads.add(Background.start(
          "care of refused pods", () -> RefusedPods.forgive(application, allocator)));
    }
    return threads;
  }

  @Override
  public boolean limitsCpu() {
    return limitsCpu;
  }

  @Override
  public boolean namesHostsAsSparkDoes() {
    return false;
  }

  @Override
  public void beforeExecutorEnds() {
    pending.withdrawSurplus();
  }

  /**
   * A JVM that runs is stopped only when it has registered. Deleting its pod would have it exit
   * with an error, and Spark may count that towards spark.executor.maxNumFailures.
   */
  @Override
  public Collection<String> decline(Application application, List<?> names) {
    pending.withdraw(names);
    Set<String> registered = application.backend.executors().keySet();
    registered.retainAll(names);
    return registered;
  }

  @Override
  public void describe(Application application, Message report) {
    if (pending != null && pending.stillShowDemand()) report.with("shows_demand", true);
  }
}
