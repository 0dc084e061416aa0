package io.giveway.spark.drain;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A rescue for each cordoned host, so that one which does not answer holds up no other. */
final class Rescues {
  private final Rescue.Peers peers;
  private final Map<String, Rescue> byHost = new ConcurrentHashMap<>();

  Rescues(Rescue.Peers peers) {
    this.peers = peers;
  }

  boolean needsPeer() {
    return byHost.values().stream().anyMatch(Rescue::needsPeer);
  }

  String problem(String host) {
    Rescue rescue = byHost.get(host);
    return rescue == null ? "" : rescue.problem();
  }

  /** Does one slice for each host that has something `left`. False if there is none to do now. */
  boolean advance(Map<String, List<Block>> left, long nowMs) throws Exception {
    byHost.keySet().retainAll(left.keySet());
    boolean more = false;
    for (Map.Entry<String, List<Block>> host : left.entrySet()) {
      Rescue rescue = byHost.computeIfAbsent(host.getKey(), name -> new Rescue(peers));
      more |= rescue.advance(host.getValue(), nowMs);
    }
    return more;
  }

  void stop() {
    byHost.clear();
  }
}
