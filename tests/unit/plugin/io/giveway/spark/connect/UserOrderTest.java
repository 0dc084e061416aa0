package io.giveway.spark.connect;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

final class UserOrderTest {
  private final FakePool pool = new FakePool();
  private final UserOrder<FakePool.TaskSet> order = new UserOrder<>(pool, () -> false);

  @BeforeEach
  void sortByUser() {
    pool.sortBy(order);
  }

  @Test
  void aNewcomerGetsEachFreedSlotUntilBothHaveHalf() {
    pool.submit("alice", "a", 100);
    pool.offer(4);
    pool.submit("bob", "b", 100);
    assertEquals("bbaabbaa", pool.advance(8));
  }

  @Test
  void moreSessionsGainNothing() {
    for (int i = 0; i < 20; i++) pool.submit("alice", "a", 100);
    pool.offer(4);
    pool.submit("bob", "b", 100);
    assertEquals("bbaabbaa", pool.advance(8));
  }

  @Test
  void oneUsersJobsKeepSparksOrder() {
    pool.submit("alice", "1", 3);
    pool.submit("bob", "b", 100);
    pool.submit("alice", "2", 2);
    pool.submit("alice", "3", 2);
    assertEquals("1112233", (pool.offer(1) + pool.advance(13)).replace("b", ""));
  }

  @Test
  void slotsThatOneUserCannotFillGoToTheOthers() {
    pool.submit("bob", "b", 1);
    pool.submit("alice", "a", 100);
    assertEquals("baaa", pool.offer(4));
  }

  @Test
  void moreUsersThanSlotsTakeTurns() {
    for (String user : List.of("c", "a", "b")) pool.submit(user, user, 100);
    assertEquals("cabcabcab", pool.offer(1) + pool.advance(8));
  }

  @Test
  void jobsOfOneTaskGetNoMoreTurns() {
    for (int i = 0; i < 10; i++) pool.submit("alice", "a", 1);
    pool.submit("bob", "b", 100);
    pool.submit("carol", "c", 100);
    assertEquals("abcabcabc", pool.offer(1) + pool.advance(8));
  }

  @Test
  void newcomersWhoNeverStopComingStarveNobody() {
    pool.submit("alice", "a", 100);
    String labels = pool.offer(1);
    for (int i = 0; i < 20; i++) {
      pool.submit("user" + i, "n", 1);
      labels += pool.advance(1);
    }
    assertTrue(labels.substring(3).contains("a"), labels);
  }

  @Test
  void theDriversOwnJobsCountAsOneUser() {
    pool.submit(null, "d", 100);
    pool.submit(null, "e", 100).properties = null;
    pool.offer(4);
    pool.submit("bob", "b", 100);
    assertEquals("bbddbbdd", pool.advance(8));
  }

  @Test
  void departedUsersAreForgotten() {
    pool.submit("alice", "a", 10_000);
    pool.offer(2);
    for (int i = 0; i < 1_000; i++) {
      pool.submit("user" + i, "n", 1);
      assertTrue(pool.advance(4).contains("n"));
      // Alice and one visitor, with a task set each.
      assertTrue(order.size() <= 4, "remembers " + order.size());
    }
  }

  /** Java's sort throws if the order changes under it. */
  @Test
  void theOrderHoldsStillWhileNewTaskSetsTurnUp() {
    Random random = new Random(1);
    pool.submit("first", "x", 10_000);
    pool.offer(8);
    for (int round = 0; round < 200; round++) {
      pool.advance(random.nextInt(3));
      pool.offer(0);
      List<FakePool.TaskSet> known = new ArrayList<>(pool.taskSets());
      known.sort(order);
      FakePool.TaskSet cancelled = known.get(random.nextInt(known.size()));
      if (cancelled.running == 0 && cancelled.number > 0) {
        known.remove(cancelled);
        pool.taskSets().remove(cancelled);
      }
      for (int i = 0; i < 2; i++) pool.submit("user" + random.nextInt(12), "x", 5);
      pool.offer(0);
      List<FakePool.TaskSet> again = new ArrayList<>(known);
      again.sort(order);
      assertEquals(known, again, "round " + round);
    }
  }
}
