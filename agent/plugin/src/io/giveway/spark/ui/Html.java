package io.giveway.spark.ui;

import java.util.List;

/** Lays text out with the styles of Spark's own pages. Whatever it is given stays text. */
final class Html {
  /** How the running Spark writes things. */
  interface Style {
    String tableClass();

    String date(long epochMs);

    String duration(long ms);

    String bytes(long bytes);
  }

  /** A table's cell that sorts by a number. */
  static final class Amount {
    private final long value;
    private final String text;

    Amount(long value, String text) {
      this.value = value;
      this.text = text;
    }
  }

  final Style style;
  private final StringBuilder out = new StringBuilder();

  Html(Style style) {
    this.style = style;
  }

  void heading(String text) {
    element("h4", "", text);
  }

  void paragraph(String text) {
    element("p", "", text);
  }

  void warning(String text) {
    element("div", " class=\"alert alert-warning\" role=\"alert\"", text);
  }

  /** Each is a name and its text. */
  void facts(List<String[]> facts) {
    out.append("<ul class=\"list-unstyled\">");
    for (String[] fact : facts) {
      out.append("<li>");
      element("strong", "", fact[0] + ":");
      out.append(' ').append(escape(fact[1])).append("</li>");
    }
    out.append("</ul>");
  }

  void table(String id, List<Object[]> rows, String... headings) {
    out.append("<div class=\"table-responsive\"><table id=\"").append(escape(id));
    out.append("\" class=\"").append(escape(style.tableClass())).append("\"><thead><tr>");
    for (String heading : headings) element("th", "", heading);
    out.append("</tr></thead><tbody>");
    for (Object[] row : rows) {
      out.append("<tr>");
      for (Object cell : row) {
        if (cell instanceof Amount) {
          Amount amount = (Amount) cell;
          element("td", " sorttable_customkey=\"" + amount.value + "\"", amount.text);
        } else {
          element("td", "", String.valueOf(cell));
        }
      }
      out.append("</tr>");
    }
    out.append("</tbody></table></div>");
  }

  @Override
  public String toString() {
    return out.toString();
  }

  private void element(String tag, String attributes, String text) {
    out.append('<').append(tag).append(attributes).append('>');
    out.append(escape(text)).append("</").append(tag).append('>');
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }
}
