package io.giveway.spark.connect;

import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Spark Connect tags each job with the operation that started it, and that tag names the user. */
final class JobTags {
  // A user's name may hold anything but a comma. The two ids are UUIDs, so the last match is right.
  private static final Pattern OPERATION = Pattern.compile(
      "SparkConnect_OperationTag_User_(.*)_Session_.*_Operation_.*", Pattern.DOTALL);

  private JobTags() {}

  /** Null if no Connect client started the job. Spark allows a job's properties to be null. */
  static String connectUser(Properties job) {
    if (job == null) return null;
    for (String tag : job.getProperty("spark.job.tags", "").split(",")) {
      Matcher operation = OPERATION.matcher(tag);
      if (operation.matches()) return operation.group(1);
    }
    return null;
  }
}
