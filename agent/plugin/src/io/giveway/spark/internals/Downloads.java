package io.giveway.spark.internals;

import static io.giveway.spark.common.Reflect.call;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Message;
import io.giveway.spark.common.Reflect;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Streams blocks from a shuffle service into one file, through Spark's own client, so that their
 * size costs no memory. The client receives them one after another, in the order asked for.
 */
final class Downloads {
  private static final String SHUFFLE = "org.apache.spark.network.shuffle.";

  private final List<String> names;
  private final FileChannel out;
  private final long[] ends;
  final CompletableFuture<long[]> done = new CompletableFuture<>();
  private int received;
  private long written;

  Downloads(List<String> names, FileChannel out) {
    this.names = names;
    this.out = out;
    ends = new long[names.size()];
  }

  /**
   * Returns the offset in the new file at which each block ends.
   *
   * @param service its host and port, and the id of the executor that wrote the blocks
   */
  static long[] fetch(Message service, List<String> names, Path file) throws IOException {
    try (FileChannel out =
             FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      return names.isEmpty() ? new long[0] : new Downloads(names, out).from(service);
    } catch (CompletionException fault) {
      throw new IOException(Background.describe(fault));
    }
  }

  private long[] from(Message service) {
    Object listener = Reflect.implement(SHUFFLE + "BlockFetchingListener", (self, method, said) -> {
      if (method.getName().endsWith("Success")) onBlock((String) said[0]);
      if (method.getName().endsWith("Failure")) done.completeExceptionally((Throwable) said[1]);
      return method.getName().equals("getTransferType") ? "fetch" : null;
    });
    Object files = Reflect.implement(SHUFFLE + "DownloadFileManager",
        (self, method, any) -> method.getName().equals("createTempFile") ? part() : Boolean.TRUE);
    call(call(Env.BLOCK_MANAGER.get(), "blockStoreClient"), "fetchBlocks", service.text("host"),
        (int) service.number("port"), service.text("id"), names.toArray(new String[0]), listener,
        files);
    return done.join();
  }

  /** Spark deletes a part that broke off. Its retry would append the same bytes again. */
  private Object part() {
    Object channel =
        Reflect.implement(SHUFFLE + "DownloadFileWritableChannel", (self, method, bytes) -> {
          if (method.getName().equals("write")) return write((ByteBuffer) bytes[0]);
          return method.getName().equals("isOpen") ? Boolean.TRUE : null;
        });
    return Reflect.implement(SHUFFLE + "DownloadFile", (self, method, none) -> {
      if (method.getName().equals("openForWriting")) return channel;
      if (method.getName().equals("path")) return "";
      fail("the shuffle service did not send all of it");
      return true;
    });
  }

  /**
   * After a fault, the rest is thrown away. An exception here would close the connection, which the
   * executor's tasks use for their own fetches.
   */
  synchronized int write(ByteBuffer bytes) {
    int count = bytes.remaining();
    try {
      while (bytes.hasRemaining() && !done.isDone()) written += out.write(bytes);
    } catch (IOException fault) {
      done.completeExceptionally(fault);
    }
    bytes.position(bytes.limit());
    return count;
  }

  synchronized void onBlock(String name) {
    if (done.isDone()) return;
    if (!name.equals(names.get(received))) {
      fail("the shuffle service sent its blocks out of order");
      return;
    }
    ends[received++] = written;
    if (received == ends.length) done.complete(ends);
  }

  private void fail(String why) {
    done.completeExceptionally(new IOException(why));
  }
}
