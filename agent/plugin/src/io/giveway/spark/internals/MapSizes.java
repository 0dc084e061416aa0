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

  /** A status for very many does not know their number, so that is `stated`; 0 if unknown. */
  static int reducers(Object status, int stated) {
    return keepsAverage(status) ? stated : ((byte[]) Reflect.get(status, "compressedSizes")).length;
  }

  /** To within a tenth. */
  static long bytes(Object status, int reducers) {
    long bytes = 0;
    if (!keepsAverage(status)) {
      for (byte size : (byte[]) Reflect.get(status, "compressedSizes")) {
        bytes += SIZE_OF_BYTE[size & 0xff];
      }
      return bytes;
    }
    long small = reducers - number(Reflect.get(status, "emptyBlocks"), "getCardinality");
    for (Object huge : items(call(Reflect.get(status, "hugeBlockSizes"), "keys"))) {
      bytes += number(status, "getSizeForBlock", huge);
      small--;
    }
    return bytes + Math.max(0, small) * (Long) Reflect.get(status, "avgSize");
  }

  private static boolean keepsAverage(Object status) {
    return status.getClass().getName().endsWith(".HighlyCompressedMapStatus");
  }
}
