package io.giveway.spark.common;

import java.io.File;
import java.io.UnsupportedEncodingException;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.spark.SparkConf;

/** The application's Spark settings that matter to Giveway. */
public final class Settings {
  public static final String PREFIX = "spark.giveway.";
  public static final String FETCH_RDD = "spark.shuffle.service.fetch.rdd.enabled";
  private static final String DEFAULT_POOLS_FILE = "fairscheduler.xml";
  private static final List<String> KNOWN = Arrays.asList("adminBind", "adminPort", "agent",
      "config", "consumer", "controlFile", "diskReserve", "drainDeadline", "dryRun", "maxSlots",
      "prepared", "priority", "shareConnectSlots", "startAgent", "tags", "user");

  public final String master;
  public final boolean dynamicAllocation;
  public final boolean decommissions; // executors heed a notice of decommissioning
  public final boolean idleTimeoutStated;
  public final int minExecutors;
  public final int maxExecutors;
  public final int maxFailures; // of executors, on YARN and Kubernetes
  public final int executorCores; // 0: every free core of a worker
  public final double taskCores;
  public final boolean tasksNeedDevices; // such as GPUs
  public final boolean shuffleServed;
  public final boolean mapIdsRepeat; // each attempt at a map writes files of the same name
  public final boolean diskBlocksServed;
  public final String schedulerMode; // empty unless stated
  public final String poolsFile; // empty if the site has none

  public final String adminBind;
  public final int adminPort; // 0: none
  public final String agent; // empty unless stated
  public final String config;
  public final String consumer;
  public final String controlFile;
  public final long diskReserveBytes;
  public final long drainDeadlineMs;
  public final boolean dryRun;
  public final int maxSlots; // 0: as the configuration says
  public final String prepared;
  public final int priority;
  public final boolean shareConnectSlots;
  public final boolean startAgent;
  public final List<String> tags;
  public final String user;

  private final Map<String, String> ours = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  public Settings(SparkConf conf) {
    master = conf.get("spark.master", "");
    dynamicAllocation = conf.getBoolean("spark.dynamicAllocation.enabled", false);
    decommissions = conf.getBoolean("spark.decommission.enabled", false);
    minExecutors = conf.getInt("spark.dynamicAllocation.minExecutors", 0);
    idleTimeoutStated = !conf.get("spark.dynamicAllocation.executorIdleTimeout", "").isEmpty();
    executorCores = conf.getInt("spark.executor.cores", 0);
    taskCores = Double.parseDouble(conf.get("spark.task.cpus", "1"));
    tasksNeedDevices =
        Arrays.stream((Object[]) Reflect.call(conf, "getAllWithPrefix", "spark.task.resource."))
            .anyMatch(pair -> !Reflect.call(pair, "_2").toString().trim().matches("0*\\.?0*"));
    int maxCores = conf.getInt("spark.cores.max", -1);
    maxExecutors = Math.min(conf.getInt("spark.dynamicAllocation.maxExecutors", Integer.MAX_VALUE),
        maxCores < 0 ? Integer.MAX_VALUE : maxCores / Math.max(1, executorCores));
    long twice = 2L * conf.getInt("spark.dynamicAllocation.maxExecutors", Integer.MAX_VALUE);
    maxFailures = conf.getInt("spark.executor.maxNumFailures",
        conf.getInt("spark.yarn.max.executor.failures",
            (int) Math.min(Math.max(3, twice), Integer.MAX_VALUE)));
    shuffleServed = conf.getBoolean("spark.shuffle.service.enabled", false);
    mapIdsRepeat = conf.getBoolean("spark.shuffle.useOldFetchProtocol", false);
    diskBlocksServed = shuffleServed && conf.getBoolean(FETCH_RDD, false);
    schedulerMode = conf.get("spark.scheduler.mode", "").trim();
    boolean poolsOnClassPath = SparkConf.class.getResource("/" + DEFAULT_POOLS_FILE) != null;
    poolsFile =
        conf.get("spark.scheduler.allocation.file", poolsOnClassPath ? DEFAULT_POOLS_FILE : "");

    for (Object pair : (Object[]) Reflect.call(conf, "getAllWithPrefix", PREFIX)) {
      String name = (String) Reflect.call(pair, "_1");
      if (name.startsWith("shuffle.")) continue; // the sidecar's, from the same file
      // A misspelt dryRun must not go live, so any unknown name switches Giveway off.
      if (KNOWN.stream().noneMatch(name::equalsIgnoreCase)) {
        throw new StandAside(PREFIX + name + " is not a setting (these are: " + KNOWN + ")");
      }
      ours.put(name, ((String) Reflect.call(pair, "_2")).trim());
    }
    adminBind = ours.getOrDefault("adminBind", "");
    adminPort = parsed("adminPort", "a port, or 0 for none", text -> upTo(65_535, text), "0");
    agent = ours.getOrDefault("agent", "");
    config = ours.getOrDefault("config", "");
    consumer = ours.getOrDefault("consumer", "");
    controlFile = ours.getOrDefault("controlFile", "");
    diskReserveBytes = parsed("diskReserve", "a size such as 1g",
        text -> conf.getSizeAsBytes(PREFIX + "-", text.replace(" ", "")), "1g");
    drainDeadlineMs = parsed("drainDeadline", "a time such as 60s",
        text -> positive(conf.getTimeAsMs(PREFIX + "-", text.replace(" ", ""))), "60s");
    dryRun = parsed("dryRun", "true or false", Settings::truth, "false");
    maxSlots =
        parsed("maxSlots", "a number of tasks from 0 to 10000", text -> upTo(10_000, text), "0");
    prepared = ours.getOrDefault("prepared", "");
    priority = parsed("priority", "a whole number", Integer::valueOf, "0");
    shareConnectSlots = parsed("shareConnectSlots", "true or false", Settings::truth, "true");
    startAgent = parsed("startAgent", "true or false", Settings::truth, "true");
    tags = list(ours.getOrDefault("tags", ""));
    user = parsed("user", "a name, or url: and a URL-encoded one", Settings::name, "");
  }

  /** The tasks that so many cores run at once. */
  public int slotsIn(int cores) {
    return Math.max(1, (int) (cores / taskCores + 1e-9));
  }

  public static File jar() {
    try {
      return new File(Settings.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  public static List<String> list(String commaSeparated) {
    List<String> items = new ArrayList<>(Arrays.asList(commaSeparated.trim().split("\\s*,\\s*")));
    items.removeIf(String::isEmpty);
    return items;
  }

  private <T> T parsed(String name, String expected, Function<String, T> parse, String fallback) {
    String text = ours.getOrDefault(name, fallback);
    try {
      return parse.apply(text);
    } catch (IllegalArgumentException e) {
      throw new StandAside(PREFIX + name + " is '" + text + "' and must be " + expected);
    }
  }

  /** An encoded name passes unchanged through shells, and through locales other than UTF-8. */
  private static String name(String text) {
    try {
      return text.startsWith("url:") ? URLDecoder.decode(text.substring(4), "UTF-8") : text;
    } catch (UnsupportedEncodingException e) {
      throw new IllegalStateException(e);
    }
  }

  private static long positive(long number) {
    if (number <= 0) throw new IllegalArgumentException();
    return number;
  }

  private static int upTo(int most, String text) {
    int number = Integer.parseInt(text);
    if (number < 0 || number > most) throw new IllegalArgumentException();
    return number;
  }

  private static boolean truth(String text) {
    if (!text.matches("(?i)true|false")) throw new IllegalArgumentException();
    return Boolean.parseBoolean(text);
  }
}
