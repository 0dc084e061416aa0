package io.giveway.spark.connect;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Orders task sets by their users:
 *
 * 1. The user with the fewest running tasks comes first.
 * 2. Among equals, the one who has waited longest since arriving or starting a task.
 *
 * A Spark pool for each user would give only the first rule. It breaks ties by name, so where there
 * are more users than slots, the last in the alphabet would never run.
 */
final class UserOrder<T> implements Comparator<T> {
  private static final class User {
    long running;
    long placeInLine;
  }

  /** Not the task set itself, which would keep Spark from cleaning up after a finished job. */
  private static final class Seen {
    User user;
    long unstarted;
  }

  private final Pool<T> pool;
  private final BooleanSupplier paused;
  private final Map<String, User> users = new HashMap<>(); // null: jobs that no client started
  private final Map<String, Seen> taskSets = new HashMap<>();
  private long nextPlace;
  private long started = -1;
  private long running = -1;
  private boolean allTie; // while sharing is paused, which leaves the order to Spark

  UserOrder(Pool<T> pool, BooleanSupplier paused) {
    this.pool = pool;
    this.paused = paused;
  }

  @Override
  public int compare(T left, T right) {
    // Spark does not say when a sort begins. One of these changes whenever a task starts or ends,
    // and neither can during a sort, which must see one consistent order.
    if (started != pool.startedTasks() || running != pool.runningTasks()) recount();
    if (allTie) return 0;
    User first = seen(left).user;
    User second = seen(right).user;
    return first.running != second.running ? Long.compare(first.running, second.running)
                                           : Long.compare(first.placeInLine, second.placeInLine);
  }

  /** The users and task sets that it remembers. */
  int size() {
    return users.size() + taskSets.size();
  }

  private void recount() {
    allTie = paused.getAsBoolean();
    started = pool.startedTasks();
    running = pool.runningTasks();
    users.values().forEach(user -> user.running = 0);
    Set<String> ended = new HashSet<>(taskSets.keySet());
    Set<User> present = new HashSet<>();
    Set<User> served = new HashSet<>();
    for (T taskSet : pool.taskSets()) {
      ended.remove(pool.name(taskSet));
      Seen seen = seen(taskSet);
      present.add(seen.user);
      seen.user.running += pool.runningTasks(taskSet);
      long unstarted = pool.unstartedTasks(taskSet);
      if (unstarted != seen.unstarted) served.add(seen.user);
      seen.unstarted = unstarted;
    }
    for (String name : ended) {
      // Its last tasks may have both started and ended since the last count.
      Seen seen = taskSets.remove(name);
      if (seen.unstarted > 0) served.add(seen.user);
    }
    users.values().removeIf(user -> !present.contains(user));
    served.stream()
        .sorted(Comparator.comparingLong(user -> user.placeInLine))
        .forEachOrdered(user -> user.placeInLine = nextPlace++);
  }

  /** A new task set changes nobody's rank, so it may turn up in the middle of a sort. */
  private Seen seen(T taskSet) {
    return taskSets.computeIfAbsent(pool.name(taskSet), name -> {
      Seen seen = new Seen();
      seen.user = users.computeIfAbsent(JobTags.connectUser(pool.properties(taskSet)), id -> {
        User user = new User();
        user.placeInLine = nextPlace++;
        return user;
      });
      seen.unstarted = pool.unstartedTasks(taskSet);
      return seen;
    });
  }
}
