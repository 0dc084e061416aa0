package io.giveway.spark.drain;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** The executors that are staying, and so can take data. */
final class LivePeers {
  private static final long TIMEOUT_MS = 5_000;
  private static final int MOST_ASKED = 8;

  private final Drainer shared;

  LivePeers(Drainer shared) {
    this.shared = shared;
  }

  int count() {
    return statistics().size();
  }

  /** Of the roomiest that answer soon. */
  Future<List<Room>> rooms() {
    List<Message> candidates = statistics();
    candidates.sort(Comparator.comparingLong(stored -> - stored.number("free_memory_bytes")));
    List<Future<Message>> answers = new ArrayList<>();
    for (Message peer : candidates.subList(0, Math.min(MOST_ASKED, candidates.size()))) {
      answers.add(inBackground(() -> shared.executors.room(peer.text("id"), TIMEOUT_MS)));
    }
    return inBackground(() -> {
      List<Room> rooms = new ArrayList<>();
      for (Future<Message> answer : answers) {
        try {
          rooms.add(Room.of(answer.get()));
        } catch (ExecutionException silent) {
          // It is given nothing.
        }
      }
      return rooms;
    });
  }

  /** What each last said that it stores. */
  private List<Message> statistics() {
    List<Message> candidates = new ArrayList<>();
    shared.spark.backend.executors().forEach((peer, executor) -> {
      Message stored = shared.executors.statistics(peer);
      if (!executor.otherProfile && stored != null && shared.isStaying(peer))
        candidates.add(stored);
    });
    return candidates;
  }

  private <T> Future<T> inBackground(Callable<T> work) {
    return Background.call("search for room", work, shared.progress);
  }
}
