package io.giveway.spark.ui;

/** Writes numbers as they are, so that tests can tell them apart. */
final class PlainStyle implements Html.Style {
  /** The text of a page, with a bar between elements. */
  static String textOf(Html html) {
    return html.toString().replaceAll("(<[^>]*>)+", "|");
  }

  @Override
  public String tableClass() {
    return "table";
  }

  @Override
  public String date(long epochMs) {
    return "at " + epochMs;
  }

  @Override
  public String duration(long ms) {
    return ms + " ms";
  }

  @Override
  public String bytes(long bytes) {
    return bytes + " B";
  }
}
