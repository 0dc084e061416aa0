package giveway.check;

import static giveway.check.Expect.await;
import static giveway.check.Expect.same;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;

/** The first outcome reported for each block of one request. */
final class Replies implements BlockFetchingListener {
  final Map<String, CompletableFuture<byte[]>> byId = new LinkedHashMap<>();

  Replies(String... ids) {
    for (String id : ids) byId.put(id, new CompletableFuture<>());
  }

  @Override
  public void onBlockFetchSuccess(String id, ManagedBuffer data) {
    copyInto(byId.get(id), data);
  }

  @Override
  public void onBlockFetchFailure(String id, Throwable t) {
    byId.get(id).completeExceptionally(t);
  }

  byte[] get(String id) throws Exception {
    return await(byId.get(id));
  }

  void verify(Store store) throws Exception {
    for (String id : byId.keySet()) same(id, store.expected(id), get(id));
  }

  static void copyInto(CompletableFuture<byte[]> target, ManagedBuffer data) {
    try {
      ByteBuffer view = data.nioByteBuffer();
      byte[] bytes = new byte[view.remaining()];
      view.get(bytes);
      target.complete(bytes);
    } catch (IOException e) {
      target.completeExceptionally(e);
    }
  }
}
