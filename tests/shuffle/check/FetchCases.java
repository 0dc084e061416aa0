package giveway.check;

import static giveway.check.Clients.APP;
import static giveway.check.Clients.conf;
import static giveway.check.Clients.fetch;
import static giveway.check.Clients.request;
import static giveway.check.Clients.storeClient;
import static giveway.check.Expect.await;
import static giveway.check.Expect.refused;
import static giveway.check.Expect.require;
import static giveway.check.Expect.same;
import static giveway.check.Options.option;
import static giveway.check.Store.blockId;
import static giveway.check.Store.column;
import static giveway.check.Store.repeat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.client.StreamCallback;
import org.apache.spark.network.shuffle.protocol.OpenBlocks;
import org.apache.spark.network.shuffle.protocol.StreamHandle;

/** Every way of fetching blocks. */
final class FetchCases extends Cases {
  FetchCases(Suite suite) {
    super(suite);
  }

  @Override
  void run() throws Exception {
    var oldClient = storeClient(APP, conf("spark.shuffle.useOldFetchProtocol", "true"));
    String[] rdds = new String[] {main.writeRdd(7, 0, 5000), main.writeRdd(7, 1, 1 << 20),
        main.writeRdd(7, 2, 0), main.writeRdd(Integer.MAX_VALUE, 123456, 9)};

    check("single block", () -> verify(main, mixed[0]));
    check("every block of one map", () -> verify(main, mixed));
    check("blocks in descending order", () -> verify(main, mixed[8], mixed[4], mixed[0]));
    check("one block from each of 500 maps", () -> verify(main, column(main, 1, 500)));
    check("5000 blocks in one request",
        () -> { verify(main, main.writeMap(2, 0, repeat(5000, 37))); });
    check("40 MiB block", () -> verify(main, main.writeMap(3, 0, 5, 40 << 20, 5)));
    check("empty blocks", () -> verify(main, mixed[1], mixed[5], mixed[9]));
    check("empty data file", () -> verify(main, main.writeMap(4, 0, 0, 0, 0)));
    check("long map ids", () -> {
      verify(main, main.writeMap(5, 1L << 31, 10, 20)[1], main.writeMap(5, (1L << 40) + 3, 30)[0],
          main.writeMap(5, Long.MAX_VALUE, 1, 2)[1]);
    });
    check("offset beyond 4 GiB (sparse file)", () -> {
      long offset = (5L << 30) + 1;
      byte[] tail = main.noise(200_000);
      try (var file = new RandomAccessFile(main.mapFile(6, 0, "data").toFile(), "rw")) {
        file.seek(offset);
        file.write(tail);
      }
      Files.write(main.mapFile(6, 0, "index"),
          ByteBuffer.allocate(24).putLong(0).putLong(offset).putLong(offset + tail.length).array());
      main.blocks.put(blockId(6, 0, 1), tail);
      verify(main, blockId(6, 0, 1));
    });
    check("batch fetch", () -> {
      main.writeMap(0, 1, 11, 22, 33);
      main.writeMap(0, 2, 5, 0, 0, 5);
      verify(main, "shuffle_0_0_2_8", "shuffle_0_1_0_3", "shuffle_0_2_1_3");
    });
    check("old protocol (OpenBlocks)", () -> fetch(oldClient, main, false, mixed).verify(main));
    check("fetch to disk (StreamRequest)",
        () -> { fetch(client, main, true, mixed[0], mixed[2], mixed[7], mixed[8]).verify(main); });
    check("fetch to disk, empty blocks", () -> fetch(client, main, true, mixed).verify(main));
    check("fetch to disk, batch",
        () -> { fetch(client, main, true, "shuffle_0_0_0_10").verify(main); });
    check("fetch to disk, old protocol",
        () -> { fetch(oldClient, main, true, mixed[4], mixed[7]).verify(main); });
    if (option("huge", "false").equals("true")) {
      checkOnWire("fetch to disk, block of more than 2 GiB", this::fetchHugeBlock);
    }
    check("rdd blocks", () -> verify(main, rdds));
    check("rdd blocks to disk", () -> fetch(client, main, true, rdds[0], rdds[1]).verify(main));
    checkOnWire("40 interleaved requests on one connection", wire -> {
      List<Replies> all = new ArrayList<>();
      for (int i = 0; i < 40; i++) {
        all.add(wire.fetch("1", i % 3 == 0, mixed[3], mixed[i % 8 == 0 ? 7 : 4], mixed[8]));
      }
      for (Replies replies : all) replies.verify(main);
    });
    checkOnWire("two streams read alternately", wire -> {
      StreamHandle a = wire.open(request(APP, 0, 3)), b = wire.open(request(APP, 4, 8, 2));
      require(a.numChunks == 2 && b.numChunks == 3, "wrong chunk counts");
      same("b0", main.expected(mixed[4]), wire.chunk(b.streamId, 0));
      same("a0", main.expected(mixed[0]), wire.chunk(a.streamId, 0));
      same("b1", main.expected(mixed[8]), wire.chunk(b.streamId, 1));
      same("a1", main.expected(mixed[3]), wire.chunk(a.streamId, 1));
    });
  }

  /** The block is a sparse file with noise at both ends. It is compared as it arrives. */
  private void fetchHugeBlock(Wire wire) throws Exception {
    long size = (2L << 30) + 12_345;
    Path path = main.path("rdd_70_0");
    try (var file = new RandomAccessFile(path.toFile(), "rw")) {
      file.write(main.noise(5000));
      file.seek(size - 50_000);
      file.write(main.noise(50_000));
    }
    var open = new OpenBlocks(APP, main.execId, new String[] {"rdd_70_0", "rdd_70_0"});
    long stream = wire.open(open).streamId;
    refused(() -> wire.chunk(stream, 0));

    var received = new CompletableFuture<Long>();
    try (FileChannel expected = FileChannel.open(path)) {
      wire.client.stream(stream + "_1", new StreamCallback() {
        final ByteBuffer piece = ByteBuffer.allocateDirect(64 << 20);

        @Override
        public void onData(String id, ByteBuffer data) throws IOException {
          expected.read(piece.clear().limit(data.remaining()));
          if (!piece.flip().equals(data)) throw new IOException("wrong bytes");
        }

        @Override
        public void onComplete(String id) throws IOException {
          received.complete(expected.position());
        }

        @Override
        public void onFailure(String id, Throwable t) {
          received.completeExceptionally(t);
        }
      });
      require(await(received) == size, "wrong length");
    }
  }
}
