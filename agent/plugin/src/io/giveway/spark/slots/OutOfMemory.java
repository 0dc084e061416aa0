package io.giveway.spark.slots;

import io.giveway.spark.internals.RemovalReasons;
import java.util.regex.Pattern;

/** Recognises a lack of memory in Spark's words for a failed task or a lost executor. */
public final class OutOfMemory {
  // Exit status 52 is Spark's own for it, and 137 is the kernel's kill.
  private static final Pattern SIGNS = Pattern.compile("MemoryError|\\bOOM|Python worker exited"
      + "|(physical|virtual) memory|memory limit|(?i:exit\\D{1,16})(52|137)\\b");

  private OutOfMemory() {}

  public static boolean isSaidBy(String reason) {
    // Our own reasons hold other applications' names.
    return !reason.startsWith(RemovalReasons.PREFIX) && SIGNS.matcher(reason).find();
  }
}
