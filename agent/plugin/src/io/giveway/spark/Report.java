package io.giveway.spark;

import io.giveway.spark.Reclaim.State;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The driver's live facts, in the shape of the agent's spark::Report. */
final class Report {
  private static final int VERSION = 1;
  private static final String[] STORED = {"spillable_bytes", "memory_only_bytes", "disk_bytes",
      "shuffle_bytes", "free_memory_bytes", "free_disk_bytes"};

  private Report() {}

  static Message of(Driver driver) {
    long clockMs = Background.nowMs();
    List<Reclaim> ledger = driver.drainer.ledger();
    List<Message> reclaims = new ArrayList<>();
    ledger.forEach(reclaim -> reclaims.add(reclaim.toMessage()));
    Message application = application(driver, ledger);
    driver.manager.describe(driver, application);
    return new Message()
        .with("version", VERSION)
        .with("clock_ms", clockMs)
        .with("dry_run", driver.settings.dryRun)
        .with("manager_urls", driver.manager.urls())
        .with("manager_kind", driver.manager.kind())
        .with("manager_settings", driver.manager.settings())
        .with("application", application)
        .with("reclaims", reclaims);
  }

  private static Message application(Driver driver, List<Reclaim> ledger) {
    Settings settings = driver.settings;
    int wanted = driver.spark.demand();
    return new Message()
        .with("id", driver.applicationId)
        .with("user", settings.user)
        .with("consumer", settings.consumer)
        .with("tags", settings.tags)
        .with("priority", settings.priority)
        .with("executor_size",
            new Message()
                .with("millicores", settings.executorCores * 1000L)
                .with("memory_mib", driver.spark.executorMemoryMib()))
        .with("wanted", wanted)
        .with("min_executors", settings.minExecutors)
        .with("max_executors",
            settings.maxExecutors == Integer.MAX_VALUE ? null : (Object) settings.maxExecutors)
        .with("cap", driver.cap == null ? null : driver.cap.limit())
        .with("idle_for_ms", wanted > 0 ? null : (Object) driver.activity.idleMs())
        .with("keeps",
            new Message()
                .with("shuffle", settings.shuffleServed)
                .with("disk_blocks", driver.mayPark())
                .with("irreplaceable_cache", driver.spark.hasLocalCheckpoint()))
        .with("executors", executors(driver, ledger));
  }

  private static List<Message> executors(Driver driver, List<Reclaim> ledger) {
    Map<String, Reclaim> recent = new HashMap<>();
    for (Reclaim reclaim : ledger) {
      if (reclaim.sinceEndMs() < Drainer.AFTERMATH_MS) recent.put(reclaim.executor, reclaim);
    }
    List<Message> all = new ArrayList<>();
    driver.spark.executors().forEach((id, executor) -> {
      Reclaim reclaim = recent.remove(id);
      all.add(new Message()
              .with("id", id)
              .with("other_profile", executor.otherProfile)
              .with("facts", facts(driver, id, executor, reclaim))
              .with("draining", draining(reclaim)));
    });
    recent.forEach((id, reclaim) -> {
      Message draining = draining(reclaim);
      if (draining != null) all.add(new Message().with("id", id).with("draining", draining));
    });
    return all;
  }

  private static Message facts(
      Driver driver, String id, DriverInternals.Executor executor, Reclaim reclaim) {
    Message survey = driver.executors.lastSurvey(id);
    if (survey == null || survey.is("unknown")) return null;
    int running = driver.spark.runningTasks(id);
    Message facts =
        new Message()
            .with("age_ms", executor.ageMs)
            .with("running_tasks", running)
            .with("idle_for_ms", running > 0 ? 0 : driver.activity.idleMs(id, executor.ageMs))
            .with("task_time_left_ms", running > 0 ? driver.activity.taskTimeLeftMs(id) : null);
    for (String key : STORED) facts.with(key, survey.get(key));
    facts.with("disk_allowance_bytes", driver.executors.allowanceBytes(survey));
    if (reclaim != null && reclaim.state() == State.REFUSED) {
      facts.with("pinned", "its last drain was called off: " + reclaim.note());
    } else if (!executor.active && draining(reclaim) == null) {
      facts.with("pinned", "Spark is already removing it");
    }
    return facts;
  }

  private static Message draining(Reclaim reclaim) {
    State state = reclaim == null ? null : reclaim.state();
    if (state == null || state == State.RECALLED || state == State.REFUSED) return null;
    return new Message()
        .with("beneficiary", reclaim.order.text("beneficiary"))
        .with("elapsed_ms", reclaim.elapsedMs())
        .with("recallable", state == State.WAITING);
  }
}
