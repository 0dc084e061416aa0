package io.giveway.spark;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Settings;
import io.giveway.spark.common.StandAside;
import io.giveway.spark.connect.SlotSharing;
import io.giveway.spark.control.AgentProcess;
import io.giveway.spark.control.ControlServer;
import io.giveway.spark.control.Driver;
import io.giveway.spark.internals.DriverFiles;
import io.giveway.spark.internals.EncryptionGuard;
import io.giveway.spark.internals.SparkCheck;
import io.giveway.spark.managers.Manager;
import io.giveway.spark.managers.PreemptionNotices;
import io.giveway.spark.startup.AgentProgram;
import io.giveway.spark.startup.BundledAgent;
import io.giveway.spark.startup.ConfigurationFile;
import io.giveway.spark.storage.Executors;
import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;

/** The plugin's life in the driver. Spark fails a job on any exception here, so none gets out. */
final class DriverSide implements DriverPlugin {
  private final Backstop backstop = new Backstop();
  private final Events changed = new Events();
  private final Executors executors = new Executors(changed);
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private SparkContext spark;
  private Settings settings; // null where Giveway is off
  private Manager manager;
  private Path controlFile;
  private AgentProgram agent; // null unless this driver starts one
  private String config;

  @Override
  public Map<String, String> init(SparkContext sparkContext, PluginContext context) {
    spark = sparkContext;
    StandAside.withdraw();
    try {
      EncryptionGuard.apply(context.conf());
      Settings read = new Settings(context.conf());
      manager = Manager.of(read.master, spark);
      SparkCheck.require(spark, read);
      if (read.startAgent) findAgent(context.conf(), read);
      Path folder = agent == null ? DriverFiles.temporaryFolder() : agent.temporaryFolder();
      controlFile = read.controlFile.isEmpty() ? folder.resolve("giveway-" + UUID.randomUUID())
                                               : Paths.get(read.controlFile);
      controlFile = controlFile.toAbsolutePath();
      // An agent that is started by hand finds it in the REST API's environment.
      context.conf().set(Settings.PREFIX + "controlFile", controlFile.toString());
      PluginShipping.ship(spark, context.conf(), read.master);
      backstop.lift(context.conf(), read);
      settings = read;
      return forExecutors();
    } catch (Throwable why) {
      StandAside.announce(why);
      Background.guard("withdrawal", () -> PluginShipping.withdraw(spark, context.conf()));
      releaseAgent();
      if (why instanceof InterruptedException) Thread.currentThread().interrupt();
      return Collections.emptyMap();
    }
  }

  /** The first call at which the application id, the backend and the allocation manager exist. */
  @Override
  public void registerMetrics(String applicationId, PluginContext context) {
    if (settings == null) return;
    try {
      backstop.restoreSettings(context.conf());
      Driver driver = new Driver(spark, applicationId, settings, manager, executors, changed);
      threads.addAll(driver.start());
      threads.add(Background.start("endpoint", () -> serve(driver)));
      Background.guard(
          "watch for Connect clients", () -> SlotSharing.watch(spark, settings, driver::isPaused));
      Background.guard("tab in Spark's UI", () -> driver.addTab(spark));
    } catch (Throwable why) {
      StandAside.announce(why);
      releaseAgent();
    }
  }

  @Override
  public Object receive(Object values) {
    Background.guard("message", () -> {
      Message message = Message.of(values);
      if (message.get("strict") == null) {
        executors.onStatistics(message);
      } else {
        PreemptionNotices.INSTANCE.add(message);
      }
    });
    return null;
  }

  @Override
  public void shutdown() {
    threads.forEach(Thread::interrupt);
    long deadlineMs = Background.nowMs() + 2_000;
    for (Thread thread : threads) {
      Background.guard("shutdown", () -> thread.join(Math.max(1, deadlineMs - Background.nowMs())));
    }
    releaseAgent();
  }

  /** It is tried out here, so that Spark is left as it was if it cannot run. */
  private void findAgent(SparkConf conf, Settings read) throws InterruptedException {
    boolean yarn = read.master.equals("yarn");
    ConfigurationFile file =
        new ConfigurationFile(conf.get(yarn ? "spark.yarn.dist.files" : "spark.files", ""),
            yarn && conf.get("spark.submit.deployMode", "").equals("cluster"), DriverFiles.folder(),
            address -> DriverFiles.download(spark, address));
    config = file.find(read.config);
    if (file.passesOver(read.config)) {
      Background.LOG.warn("the giveway.toml in --files is not used, because spark.giveway.config "
          + "names " + read.config + "; to use it, add --conf spark.giveway.config=");
    }
    agent = AgentProgram.choose(
        read.agent, Settings.jar(), () -> BundledAgent.find(DriverFiles.scratchFolders(conf)));
    agent.prepare();
    // For %giveway, which must look at the same board.
    if (!config.equals(read.config)) conf.set(Settings.PREFIX + "config", config);
    Background.LOG.info("the plugin is " + Settings.jar() + ", the agent is " + agent +
        (config.isEmpty() ? "" : ", and the configuration is " + config));
  }

  private void releaseAgent() {
    if (agent != null) agent.release();
  }

  private Map<String, String> forExecutors() {
    Map<String, String> values = new HashMap<>();
    values.put("shuffleServed", String.valueOf(settings.shuffleServed));
    values.put("diskReserveBytes", String.valueOf(settings.diskReserveBytes));
    values.put("manager", manager.kind());
    values.put("prepared", settings.prepared);
    return values;
  }

  private void serve(Driver driver) throws IOException, InterruptedException {
    ControlServer server = new ControlServer(driver, controlFile);
    try {
      server.advertise(true);
      if (agent != null) new AgentProcess(agent, config, settings, controlFile, server).supervise();
      Thread.sleep(Long.MAX_VALUE);
    } finally {
      server.stop();
    }
  }
}
