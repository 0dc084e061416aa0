package io.giveway.spark.ui;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.giveway.spark.internals.Served;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

final class ParkedCacheTest {
  private static Served block(int rdd, int partition, String host) {
    Served block = new Served();
    block.name = "rdd_" + rdd + "_" + partition;
    block.rdd = rdd;
    block.bytes = 100;
    block.service = InetSocketAddress.createUnresolved(host, 7337);
    return block;
  }

  private static String shown(boolean evenIfEmpty, Served... blocks) throws InterruptedException {
    Html html = new Html(new PlainStyle());
    new ParkedCache(() -> List.of(blocks), id -> "<" + id, at -> !at.getHostString().equals("gone"))
        .write(evenIfEmpty, html);
    return PlainStyle.textOf(html);
  }

  @Test
  void aPartitionCountsOnceAndOnlyWhereItCanBeReached() throws InterruptedException {
    // Of RDD 4, partition 0 is on two hosts that answer, 1 on one of two, and 2 on none.
    String text = shown(false, block(7, 0, "a"), block(4, 0, "a"), block(4, 0, "b"),
        block(4, 1, "gone"), block(4, 1, "b"), block(4, 2, "gone"));
    assertTrue(
        text.endsWith("|4|&lt;4|2|200 B|1|a, b, gone (no answer)|7|&lt;7|1|100 B|0|a|"), text);
  }

  @Test
  void withNothingParkedTheStorageTabGainsNothing() throws InterruptedException {
    assertEquals("", shown(false));
    assertEquals("|Parked RDDs (0)|", shown(true));
  }
}
