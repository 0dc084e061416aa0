package io.giveway.spark.internals;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class DownloadsTest {
  private static final List<String> NAMES = List.of("a", "b");

  /** As Spark's network thread does, which would spin on bytes that are left. */
  private static void send(Downloads downloads, String name, int size) {
    ByteBuffer bytes = ByteBuffer.allocate(size);
    downloads.write(bytes);
    assertFalse(bytes.hasRemaining());
    downloads.onBlock(name);
  }

  @Test
  void blocksFollowEachOtherInOneFile(@TempDir Path folder) throws IOException {
    Path file = Files.createFile(folder.resolve("data"));
    try (FileChannel out = FileChannel.open(file, StandardOpenOption.WRITE)) {
      Downloads downloads = new Downloads(NAMES, out);
      send(downloads, "a", 3);
      send(downloads, "b", 4);
      assertArrayEquals(new long[] {3, 7}, downloads.done.getNow(null));
    }
    assertEquals(7, Files.size(file));
  }

  @Test
  void aFullDiskFailsTheDownloadAndNotTheConnection() throws IOException {
    try (FileChannel out = FileChannel.open(Path.of("/dev/full"), StandardOpenOption.WRITE)) {
      Downloads downloads = new Downloads(NAMES, out);
      send(downloads, "a", 3);
      assertTrue(downloads.done.isCompletedExceptionally());
      send(downloads, "b", 4);
    }
  }
}
