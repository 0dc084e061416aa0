package giveway.check;

import static giveway.check.Clients.APP;
import static giveway.check.Clients.request;
import static giveway.check.Expect.await;
import static giveway.check.Expect.refused;
import static giveway.check.Expect.same;
import static giveway.check.Options.authOn;
import static giveway.check.Options.option;
import static giveway.check.Store.blockId;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.network.client.MergedBlockMetaResponseCallback;
import org.apache.spark.network.shuffle.protocol.DiagnoseCorruption;
import org.apache.spark.network.shuffle.protocol.FinalizeShuffleMerge;
import org.apache.spark.network.shuffle.protocol.GetLocalDirsForExecutors;
import org.apache.spark.network.shuffle.protocol.PushBlockStream;
import org.apache.spark.network.shuffle.protocol.RemoveBlocks;

/** Requests that must be refused. */
final class ErrorCases extends Cases {
  ErrorCases(Suite suite) {
    super(suite);
  }

  void checkRefusedFetch(String name, String execId, String id) {
    checkOnWire("error, connection survives: " + name, wire -> {
      refused(() -> wire.fetch(execId, false, id).get(id));
      refused(() -> wire.fetch(execId, true, id).get(id));
    });
  }

  void checkRefusedRpc(String name, ByteBuffer body) {
    checkOnWire("error, connection survives: " + name, wire -> refused(() -> wire.rpc(body)));
  }

  @Override
  void run() {
    errors();
    pushMerge();
    if (authOn()) authentication();
  }

  void errors() {
    checkRefusedFetch("unregistered executor", "nobody", mixed[0]);
    checkRefusedFetch("missing index file", "1", blockId(99, 0, 0));
    checkRefusedFetch("reduce id one past the end", "1", blockId(0, 0, mixed.length));
    checkRefusedFetch("negative reduce id", "1", blockId(0, 0, -1));
    checkRefusedFetch("batch past the end", "1", "shuffle_0_0_5_11");
    checkRefusedFetch("missing rdd block", "1", "rdd_99_0");
    checkRefusedFetch("unsupported block kind", "1", "broadcast_0");
    checkRefusedRpc("RemoveBlocks, unregistered executor",
        new RemoveBlocks(APP, "nobody", new String[] {"rdd_1_1"}).toByteBuffer());
    checkRefusedRpc("GetLocalDirs, unregistered executor",
        new GetLocalDirsForExecutors(APP, new String[] {"1", "nobody"}).toByteBuffer());
    checkRefusedRpc("DiagnoseCorruption, unregistered executor",
        new DiagnoseCorruption(APP, "nobody", 0, 0, 0, 0, "CRC32").toByteBuffer());
    checkRefusedRpc("unknown RPC type", ByteBuffer.wrap(new byte[] {99}));
    checkRefusedRpc("truncated RPC body", request(APP, 0).toByteBuffer().limit(12));
    checkOnWire("error, connection survives: blocks before a bad one arrive", wire -> {
      Replies replies = wire.fetch("1", false, mixed[0], blockId(0, 77, 0));
      same(mixed[0], main.expected(mixed[0]), replies.get(mixed[0]));
      refused(() -> replies.get(blockId(0, 77, 0)));
    });
    checkOnWire("error, connection survives: unknown stream, chunk past the end", wire -> {
      refused(() -> wire.chunk(-5, 0));
      long stream = wire.open(request(APP, 0)).streamId;
      wire.chunk(stream, 0);
      refused(() -> wire.chunk(stream, 1));
    });
    check("error, connection may close: index without a data file", () -> {
      String id = main.writeMap(10, 0, 500)[0];
      Files.delete(main.mapFile(10, 0, "data"));
      try (Wire wire = new Wire()) {
        refused(() -> wire.fetch("1", false, id).get(id));
      }
      verify(main, mixed[0]);
    });
  }

  void authentication() {
    check("auth: wrong secret is refused", () -> {
      refused(() -> {
        try (Wire wire = new Wire(option("secret", "") + "x")) {
          wire.open(request(APP, 0));
        }
      });
    });
    check("auth: no handshake is refused", () -> {
      refused(() -> {
        try (Wire wire = new Wire(null)) {
          wire.open(request(APP, 0));
        }
      });
    });
    checkOnWire("auth: another application's id is refused",
        wire -> { refused(() -> wire.open(request(APP + "-other", 0))); });
  }

  void pushMerge() {
    checkRefusedRpc("FinalizeShuffleMerge", new FinalizeShuffleMerge(APP, 0, 0, 0).toByteBuffer());
    checkRefusedFetch("merged chunk", "1", "shuffleChunk_0_0_0_0");
    checkOnWire("error, connection survives: pushed block", wire -> {
      var reply = new CompletableFuture<ByteBuffer>();
      var header = new PushBlockStream(APP, 0, 0, 0, 0, 0, 0).toByteBuffer();
      var block = ByteBuffer.wrap(main.noise(100_000));
      wire.client.uploadStream(
          new NioManagedBuffer(header), new NioManagedBuffer(block), Wire.completing(reply));
      refused(() -> await(reply));
    });
    checkOnWire("error, connection survives: merged block's metadata", wire -> {
      var reply = new CompletableFuture<Integer>();
      wire.client.sendMergedBlockMetaReq(APP, 0, 0, 0, new MergedBlockMetaResponseCallback() {
        @Override
        public void onSuccess(int chunks, ManagedBuffer bitmaps) {
          reply.complete(chunks);
        }

        @Override
        public void onFailure(Throwable t) {
          reply.completeExceptionally(t);
        }
      });
      refused(() -> await(reply));
    });
  }
}
