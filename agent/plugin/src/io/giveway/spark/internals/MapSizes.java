package io.giveway.spark.internals;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.items;
import static io.giveway.spark.common.Reflect.number;

import io.giveway.spark.common.Reflect;
import java.util.stream.IntStream;

/** What Spark's status of a map says of its output. It has no method for either sum. */
final class MapSizes {
  // A status keeps each size in a byte, as a logarithm.
  private static final long[] SIZE_OF_BYTE =
      IntStream.range(0, 256).mapToLong(log -> log == 0 ? 0 : (long) Math.pow(1.1, log)).toArray();

  private MapSizes() {}

  static int reducers(Object status) {
    if (!keepsAverage(status)) return ((byte[]) Reflect.get(status, "compressedSizes")).length;
    return (Integer) Reflect.get(status, "numNonEmptyBlocks") +
        (int) number(Reflect.get(status, "emptyBlocks"), "getCardinality");
  }

  /** To within a tenth. */
  static long bytes(Object status) {
    long bytes = 0;
    if (!keepsAverage(status)) {
      for (byte size : (byte[]) Reflect.get(status, "compressedSizes")) {
        bytes += SIZE_OF_BYTE[size & 0xff];
      }
      return bytes;
    }
    long small = (Integer) Reflect.get(status, "numNonEmptyBlocks");
    for (Object huge : items(call(Reflect.get(status, "hugeBlockSizes"), "keys"))) {
      bytes += number(status, "getSizeForBlock", huge);
      small--;
    }
    return bytes + small * (Long) Reflect.get(status, "avgSize");
  }

  private static boolean keepsAverage(Object status) {
    return status.getClass().getName().endsWith(".HighlyCompressedMapStatus");
  }
}
