package giveway.check;

import static giveway.check.Clients.APP;
import static giveway.check.Clients.TO_DISK;
import static giveway.check.Clients.conf;
import static giveway.check.Clients.keys;
import static giveway.check.Expect.await;
import static giveway.check.Options.authOn;
import static giveway.check.Options.host;
import static giveway.check.Options.option;
import static giveway.check.Options.port;
import static giveway.check.Replies.copyInto;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.client.ChunkReceivedCallback;
import org.apache.spark.network.client.RpcResponseCallback;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.client.TransportClientFactory;
import org.apache.spark.network.crypto.AuthClientBootstrap;
import org.apache.spark.network.server.NoOpRpcHandler;
import org.apache.spark.network.shuffle.OneForOneBlockFetcher;
import org.apache.spark.network.shuffle.protocol.BlockTransferMessage;
import org.apache.spark.network.shuffle.protocol.StreamHandle;

/** Exactly one TCP connection, for cases that depend on which connection is used. */
final class Wire implements AutoCloseable {
  final TransportContext context = new TransportContext(conf(), new NoOpRpcHandler(), true, true);
  final TransportClientFactory factory;
  final TransportClient client;

  Wire() throws Exception {
    this(authOn() ? option("secret", "") : null);
  }

  Wire(String secretOrNull) throws Exception {
    factory = context.createClientFactory(secretOrNull == null
            ? List.of()
            : List.of(new AuthClientBootstrap(conf(), APP, keys(secretOrNull))));
    client = factory.createUnmanagedClient(host, port);
  }

  ByteBuffer rpc(ByteBuffer body) throws Exception {
    var reply = new CompletableFuture<ByteBuffer>();
    client.sendRpc(body, completing(reply));
    return await(reply);
  }

  static RpcResponseCallback completing(CompletableFuture<ByteBuffer> reply) {
    return new RpcResponseCallback() {
      @Override
      public void onSuccess(ByteBuffer b) {
        reply.complete(ByteBuffer.allocate(b.remaining()).put(b).flip());
      }
      @Override
      public void onFailure(Throwable t) {
        reply.completeExceptionally(t);
      }
    };
  }

  StreamHandle open(BlockTransferMessage request) throws Exception {
    return (StreamHandle) BlockTransferMessage.Decoder.fromByteBuffer(rpc(request.toByteBuffer()));
  }

  byte[] chunk(long stream, int index) throws Exception {
    var reply = new CompletableFuture<byte[]>();
    client.fetchChunk(stream, index, new ChunkReceivedCallback() {
      @Override
      public void onSuccess(int i, ManagedBuffer data) {
        copyInto(reply, data);
      }
      @Override
      public void onFailure(int i, Throwable t) {
        reply.completeExceptionally(t);
      }
    });
    return await(reply);
  }

  Replies fetch(String execId, boolean toDisk, String... ids) {
    Replies replies = new Replies(ids);
    new OneForOneBlockFetcher(client, APP, execId, ids, replies, conf(), toDisk ? TO_DISK : null)
        .start();
    return replies;
  }

  @Override
  public void close() {
    client.close();
    factory.close();
    context.close();
  }
}
