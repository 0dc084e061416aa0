package io.giveway.spark.drain;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

final class RescueTest implements Rescue.Peers {
  private static final String HOST = "cordoned";

  private final Rescues rescue = new Rescues(this);
  private final List<Block> left = new ArrayList<>();
  private final List<Block> onDeadHost = new ArrayList<>();
  private final Map<String, Long> disks = new TreeMap<>();
  private final Set<String> broken = new HashSet<>(); // peers and blocks
  private final List<String> made = new ArrayList<>();
  private boolean copiesLast = true;
  private long nowMs;

  @Override
  public int count() {
    return disks.size();
  }

  @Override
  public List<Room> rooms() {
    List<Room> rooms = new ArrayList<>();
    disks.forEach((peer, bytes) -> {
      Room room = new Room(peer);
      room.onHeap = Long.MAX_VALUE;
      room.disk = bytes;
      rooms.add(room);
    });
    return rooms;
  }

  @Override
  public void fetch(List<Copy> copies) {
    Copy copy = copies.get(0);
    String peer = copy.room.executor;
    copies.forEach(each -> assertEquals(peer, each.room.executor));
    assertEquals(Copy.Place.PEER_DISK, copy.place);
    boolean unreachable = broken.contains(peer) || onDeadHost.contains(copy.block);
    if (unreachable || broken.contains(copy.block.name)) {
      copy.outcome = unreachable ? Copy.Outcome.PEER_FAILED : Copy.Outcome.BLOCK_FAILED;
      copy.problem = "no such file";
      return;
    }
    copy.outcome = Copy.Outcome.DONE;
    made.add(copy.block.name + ">" + peer);
    disks.merge(peer, -copy.block.bytes, Long::sum);
    if (copiesLast) left.remove(copy.block);
  }

  private void leave(String name, long bytes) {
    Block block = new Block(name);
    block.bytes = bytes;
    left.add(block);
  }

  private void work() throws Exception {
    for (int slices = 0; rescue.advance(byHost(), nowMs); slices++) assertTrue(slices < 100);
  }

  private Map<String, List<Block>> byHost() {
    Map<String, List<Block>> all = new TreeMap<>(Map.of(HOST, left, "dead", onDeadHost));
    all.values().removeIf(List::isEmpty);
    return all;
  }

  @Test
  void anApplicationWithNoExecutorWantsOneUntilItsDataHasMoved() throws Exception {
    work();
    assertFalse(rescue.needsPeer());
    leave("a", 100);
    leave("b", 60);
    work();
    assertTrue(rescue.needsPeer());
    disks.put("1", 120L);
    disks.put("2", 70L);
    work();
    assertEquals(Arrays.asList("a>1", "b>2"), made);
    assertFalse(rescue.needsPeer());
  }

  @Test
  void aBlockOrAPeerThatFailsHoldsUpNoOther() throws Exception {
    leave("lost", 100);
    leave("b", 10);
    disks.put("1", 2000L);
    disks.put("2", 1000L);
    broken.addAll(Arrays.asList("lost", "1"));
    work();
    assertEquals(Arrays.asList("b>2"), made);
    assertEquals("executor 2 did not get lost: no such file", rescue.problem(HOST));
  }

  @Test
  void aHostThatDoesNotAnswerHoldsUpNoOther() throws Exception {
    leave("lost", 100);
    onDeadHost.add(left.remove(0));
    leave("a", 10);
    leave("b", 10);
    disks.put("1", 1000L);
    work();
    assertEquals(Arrays.asList("a>1", "b>1"), made);
    assertEquals("", rescue.problem(HOST));
    assertEquals("executor 1 did not get lost: no such file", rescue.problem("dead"));
  }

  @Test
  void fullPeersAreTriedAgainEverMoreRarelyAndNotKeptMeanwhile() throws Exception {
    leave("a", 100);
    disks.put("1", 99L);
    work();
    assertEquals("no executor on another host has room on its disk", rescue.problem(HOST));
    assertFalse(rescue.needsPeer());
    nowMs += Rescue.FIRST_PAUSE_MS;
    work();
    disks.put("1", 100L);
    nowMs += Rescue.FIRST_PAUSE_MS;
    work();
    assertEquals(1, left.size());
    nowMs += Rescue.FIRST_PAUSE_MS;
    work();
    assertEquals(Arrays.asList("a>1"), made);
    assertEquals("", rescue.problem(HOST));
  }

  @Test
  void copiesThatDoNotLastAreNotMadeWithoutEnd() throws Exception {
    leave("a", 1);
    disks.put("1", 1000L);
    copiesLast = false;
    work();
    assertEquals(Arrays.asList("a>1"), made);
    assertEquals("the copies that were made did not last", rescue.problem(HOST));
  }

  @Test
  void aCordonThatIsLiftedHalfWayNeedsNoExecutor() throws Exception {
    leave("a", 1);
    work();
    left.clear();
    work();
    assertFalse(rescue.needsPeer());
  }
}
