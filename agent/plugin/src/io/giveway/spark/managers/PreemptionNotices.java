package io.giveway.spark.managers;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What YARN has announced that it will kill. It says so only once, so this remembers. */
public final class PreemptionNotices {
  /** The hook that hears of them is made by Hadoop, and can be handed nothing. */
  public static final PreemptionNotices INSTANCE = new PreemptionNotices();

  // YARN looks again only every few seconds, so a kill can come this long after its time.
  private static final long LATENESS_MS = 5_000;

  private final Map<String, Long> strict = new HashMap<>(); // when each container was first named
  private final Map<String, Long> negotiable = new LinkedHashMap<>(); // oldest first
  private Set<String> lastLive = new HashSet<>();
  private Events changed = new Events();
  private long waitMs;

  synchronized void listen(Events changed, long waitBeforeKillMs) {
    this.changed = changed;
    waitMs = waitBeforeKillMs;
    strict.clear();
    negotiable.clear();
  }

  public synchronized void add(Message notice) {
    boolean news = false;
    for (Object container : (List<?>) notice.get("strict")) {
      news |= strict.putIfAbsent((String) container, Background.nowMs()) == null;
    }
    for (Object container : (List<?>) notice.get("negotiable")) {
      news |= negotiable.putIfAbsent((String) container, Background.nowMs()) == null;
    }
    if (!news) return;
    Background.LOG.warn("Giveway: YARN announces preemption: " + notice.values);
    changed.signal();
  }

  /** In the shape of the agent's policy::PreemptionRequest; null if nothing is owed. */
  synchronized Message request(Map<String, String> containerOfExecutor, long containerMib) {
    long nowMs = Background.nowMs();
    strict.values().removeIf(namedMs -> nowMs > namedMs + waitMs + LATENESS_MS);
    negotiable.values().removeIf(namedMs -> nowMs > namedMs + waitMs + LATENESS_MS);
    Set<String> live = new HashSet<>(containerOfExecutor.values());
    // Each container that goes settles one notice: its own, or else the oldest.
    for (String container : lastLive) {
      if (live.contains(container) || negotiable.remove(container) != null) continue;
      negotiable.keySet().stream().filter(live::contains).findFirst().ifPresent(negotiable::remove);
    }
    lastLive = live;

    List<String> executors = new ArrayList<>();
    List<Long> since = new ArrayList<>();
    negotiable.forEach((container, namedMs) -> {
      if (live.contains(container)) since.add(namedMs);
    });
    long owed = since.size();
    containerOfExecutor.forEach((executor, container) -> {
      if (!strict.containsKey(container)) return;
      executors.add(executor);
      since.add(strict.get(container));
    });
    if (since.isEmpty()) return null;
    return new Message()
        .with("executors", executors)
        .with("amount", new Message().with("memory_mib", owed * containerMib))
        .with("within_ms", Math.max(0, Collections.min(since) + waitMs - nowMs));
  }
}
