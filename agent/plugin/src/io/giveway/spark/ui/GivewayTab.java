package io.giveway.spark.ui;

import static io.giveway.spark.common.Reflect.call;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Ports;
import io.giveway.spark.common.Reflect;
import io.giveway.spark.internals.BlockMaster;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Giveway in Spark's own UI: a tab, and the parked cache on the Storage tab. */
public final class GivewayTab {
  private static final Pattern STORAGE_TITLE = Pattern.compile("Storage\\s*</h3>");

  private final SparkPages pages;
  private final AgentStatus agent;
  private final ParkedCache parked;

  private GivewayTab(SparkPages pages, AgentStatus agent, BlockMaster blocks) {
    this.pages = pages;
    this.agent = agent;
    parked = new ParkedCache(blocks::parked, id -> nameOf(blocks.persistedRdd(id)), Ports::answers);
  }

  /** Call it on the thread that starts the context: Spark's list of tabs has no lock. */
  public static void attach(Object spark, AgentStatus agent, BlockMaster blocks, boolean mayPark) {
    Object ui = Reflect.orNull(call(spark, "ui"));
    if (ui == null) return;
    GivewayTab tab = new GivewayTab(new SparkPages(ui), agent, blocks);
    tab.pages.addTab("giveway", tab::content);
    if (mayPark) tab.pages.amend("storage", tab::withParked);
  }

  private String content() {
    Html html = new Html(pages);
    orWarn(html, () -> StatusSection.write(agent.ask(), System.currentTimeMillis(), html));
    orWarn(html, () -> parked.write(true, html));
    return html.toString();
  }

  private String withParked(String storagePage) {
    Matcher title = STORAGE_TITLE.matcher(storagePage);
    if (!title.find()) return storagePage;
    Html html = new Html(pages);
    orWarn(html, () -> parked.write(false, html));
    return storagePage.substring(0, title.end()) + html + storagePage.substring(title.end());
  }

  private static void orWarn(Html html, Background.Work section) {
    try {
      section.run();
    } catch (InterruptedException uiStops) {
      Thread.currentThread().interrupt();
    } catch (Exception | LinkageError fault) {
      html.warning("Giveway cannot show this part: " + Background.describe(fault));
    }
  }

  /** As on the Storage tab. */
  private static String nameOf(Object rdd) {
    if (rdd == null) return "";
    Object name = call(rdd, "name");
    return name == null ? rdd.getClass().getSimpleName() : (String) name;
  }
}
