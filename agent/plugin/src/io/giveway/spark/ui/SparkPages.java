package io.giveway.spark.ui;

import static io.giveway.spark.common.Reflect.call;
import static io.giveway.spark.common.Reflect.create;
import static io.giveway.spark.common.Reflect.items;
import static io.giveway.spark.common.Reflect.module;

import io.giveway.spark.common.Reflect;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.ui.SparkUITab;

/**
 * A driver's web UI. Spark makes the servlets and the frame of each page, so its filters, ACLs and
 * proxy prefixes apply, and nothing here names javax.servlet, jakarta.servlet or Jetty.
 */
final class SparkPages implements Html.Style {
  private static final class Tab extends SparkUITab {
    Tab(SparkUI ui, String prefix) {
      super(ui, prefix);
    }

    @Override
    public int displayOrder() {
      return Integer.MAX_VALUE;
    }
  }

  private final Object ui;
  private final Object utilities = module("org.apache.spark.ui.UIUtils");

  SparkPages(Object ui) {
    this.ui = ui;
  }

  /** Spark names it after its prefix. `content` gives HTML. */
  void addTab(String prefix, Supplier<String> content) {
    Tab tab = new Tab((SparkUI) ui, prefix);
    Object title = call(tab, "name");
    serve(prefix, request -> {
      Object body = create("scala.xml.Unparsed", content.get());
      Object byName = Reflect.implement("scala.Function0", (self, method, none) -> body);
      return call(utilities, "headerSparkPage", request, title, byName, tab);
    });
    call(ui, "attachTab", tab);
  }

  /** Passes the HTML of the front page of one of Spark's own tabs through `edit`. */
  void amend(String prefix, UnaryOperator<String> edit) {
    for (Object tab : items(call(ui, "getTabs"))) {
      for (Object page : items(call(tab, "pages"))) {
        if (!prefix.equals(call(page, "prefix"))) continue;
        // In this order, a fault leaves Spark's own page in place.
        serve(prefix,
            request
            -> create("scala.xml.Unparsed", edit.apply(call(page, "render", request).toString())));
        call(ui, "detachPage", page);
      }
    }
  }

  @Override
  public String tableClass() {
    return (String) call(utilities, "TABLE_CLASS_STRIPED_SORTABLE");
  }

  @Override
  public String date(long epochMs) {
    return (String) call(utilities, "formatDate", epochMs);
  }

  @Override
  public String duration(long ms) {
    return (String) call(utilities, "formatDuration", ms);
  }

  @Override
  public String bytes(long bytes) {
    return (String) call(module("org.apache.spark.util.Utils"), "bytesToString", bytes);
  }

  /** `render` gives Scala's XML nodes for a request. */
  private void serve(String prefix, UnaryOperator<Object> render) {
    Object jetty = module("org.apache.spark.ui.JettyUtils");
    Object responder =
        Reflect.implement("scala.Function1", (self, method, request) -> render.apply(request[0]));
    call(ui, "attachHandler",
        call(jetty, "createServletHandler", "/" + prefix,
            call(jetty, "htmlResponderToServlet", responder), call(ui, "conf"),
            call(ui, "basePath")));
  }
}
