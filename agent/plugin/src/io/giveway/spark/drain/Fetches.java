package io.giveway.spark.drain;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import io.giveway.spark.internals.Served;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;

/** The peers of a real driver, as a rescue sees them. For one thread. */
final class Fetches implements Rescue.Peers {
  private static final int COPIES_PER_REQUEST = 200;

  private final Drainer shared;
  private final Map<MovedOutput, String> moved = new HashMap<>(); // and the host that it left

  Fetches(Drainer shared) {
    this.shared = shared;
  }

  @Override
  public int count() {
    return shared.peers.count();
  }

  @Override
  public List<Room> rooms() throws InterruptedException, ExecutionException {
    return shared.peers.rooms().get();
  }

  @Override
  public void fetch(List<Copy> all) throws InterruptedException {
    List<Copy> copies = all.subList(0, Math.min(all.size(), COPIES_PER_REQUEST));
    String peer = copies.get(0).room.executor;
    List<Message> requests = new ArrayList<>();
    copies.forEach(copy -> requests.add(request(copy.block)));
    shared.sending.lockInterruptibly();
    try {
      Message answer =
          shared.executors.ask(peer, new Message().with("do", "copy").with("copies", requests),
              2 * shared.settings.drainDeadlineMs);
      List<Message> results = answer.list("results");
      for (int i = 0; i < results.size(); i++) copies.get(i).note(results.get(i));
      relist(copies, peer, (int) answer.number("port"));
    } catch (RuntimeException fault) {
      copies.get(0).outcome = Copy.Outcome.PEER_FAILED;
      copies.get(0).problem = Background.describe(fault);
    } finally {
      shared.sending.unlock();
    }
    for (MovedOutput output : moved.keySet()) output.redirectReaders();
  }

  /** The running tasks that may still look on that host for output which has moved. */
  int staleReaders(String host) {
    moved.keySet().removeIf(output -> output.staleReaders() == 0);
    return moved.entrySet()
        .stream()
        .filter(each -> each.getValue().equals(host))
        .mapToInt(each -> each.getKey().staleReaders())
        .max()
        .orElse(0);
  }

  private Message request(Block block) {
    Served served = block.served;
    Object rdd = block.rdd == null ? null : shared.spark.blocks.persistedRdd(block.rdd);
    return new Message()
        .with("name", block.name)
        .with("shuffle", block.shuffle)
        .with("status", served.status)
        .with("reducers", served.reducers)
        .with("class", rdd == null ? Object.class : Unparking.elementsOf(rdd))
        .with("service",
            new Message()
                .with("host", served.service.getHostString())
                .with("port", served.service.getPort())
                .with("id", served.executor));
  }

  /** A peer tells the driver of a cached block by itself, but not of a map's output. */
  private void relist(List<Copy> copies, String peer, int port) {
    Map<String, List<Block>> outputs = new HashMap<>();
    for (Copy copy : copies) {
      Block block = copy.block;
      if (copy.outcome != Copy.Outcome.DONE) continue;
      if (block.isMapOutput()) {
        outputs.computeIfAbsent(block.served.executor, id -> new ArrayList<>()).add(block);
      } else if (shared.spark.blocks.persistedRdd(block.rdd) == null) {
        shared.spark.blocks.removeBlocksOf(block.rdd);
      }
    }
    outputs.forEach((writer, blocks) -> {
      MovedOutput output = new MovedOutput(shared, writer);
      moved.put(output, blocks.get(0).served.service.getHostString());
      if (!output.move(blocks, peer, port)) throw new IllegalStateException("it is draining");
    });
  }
}
