package io.giveway.spark.ui;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.giveway.spark.common.Events;
import io.giveway.spark.common.Message;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

final class StatusSectionTest {
  private static final long FOR_EVER_MS = 600_000;

  private final Events wakeAgent = new Events();
  private volatile long nowMs = 50_000;

  private AgentStatus agentWithPatience(long ms) {
    return new AgentStatus(wakeAgent, () -> nowMs, ms);
  }

  private static Message status(String text) {
    Message reclaim = new Message().with("executor", "3").with("other", text).with("elapsed_ms", 9);
    return new Message()
        .with("age_ms", 200)
        .with("notices", List.of(text))
        .with("facts", List.of(new Message().with("name", "Share").with("text", text)))
        .with("controls", List.of(text))
        .with("given", List.of(reclaim));
  }

  private String shown(AgentStatus agent) throws InterruptedException {
    Html html = new Html(new PlainStyle());
    StatusSection.write(agent.ask(), nowMs, html);
    return PlainStyle.textOf(html);
  }

  private static void assertHas(String part, String text) {
    assertTrue(text.contains(part), text);
  }

  @Test
  void theAgentIsAskedOnlyWhileSomebodyWaitsAndAtMostOnceASecond() throws Exception {
    AgentStatus agent = agentWithPatience(FOR_EVER_MS);
    assertFalse(agent.onReport());
    FutureTask<String> reader = new FutureTask<>(() -> shown(agent));
    new Thread(reader).start();
    wakeAgent.await(0, FOR_EVER_MS);
    assertTrue(agent.onReport());
    agent.receive(status("two"));
    assertHas("|Share:| two|As of:| at 49800|", reader.get());
    assertFalse(agent.onReport());

    nowMs += 999;
    assertEquals(reader.get(), shown(agent));
    assertEquals(1, wakeAgent.count());
  }

  @Test
  void everyTextStaysText() throws Exception {
    AgentStatus agent = agentWithPatience(0);
    agent.receive(status("<b x=\"y\">&"));
    String text = shown(agent);
    assertEquals(4 + 1, text.split("&lt;b x=&quot;y&quot;&gt;&amp;", -1).length, text);
  }

  @Test
  void theLastWordsOfADeadAgentAreCalledOld() throws Exception {
    AgentStatus agent = agentWithPatience(0);
    agent.onReport();
    agent.receive(status("two"));
    nowMs += 12_000;
    String text = shown(agent);
    assertHas("agent has been silent for 12 s.", text);
    assertHas("What follows is 12200 ms old", text);
    assertHas("|As of:| at 49800|", text);
    assertFalse(agent.onReport());
  }

  @Test
  void anAgentThatCannotStartIsExplainedUntilItDoes() throws Exception {
    AgentStatus agent = agentWithPatience(0);
    agent.noteFault("giveway.toml has an unknown key");
    assertHas("has not started: giveway.toml has an unknown key.", shown(agent));
    agent.onReport();
    nowMs += 2_000;
    assertHas("silent for 2 s. ", shown(agent));
  }

  @Test
  void anAgentOfTheFirstReleaseReadsReportsAndNeverAnswers() throws Exception {
    AgentStatus agent = agentWithPatience(0);
    agent.onReport();
    assertHas("runs, but did not answer", shown(agent));
  }

  @Test
  void anAgentWithNoDecisionShowsOnlyWhy() throws Exception {
    AgentStatus agent = agentWithPatience(0);
    agent.receive(new Message().with("notices", List.of("It cannot decide.")));
    assertEquals("|It cannot decide.|", shown(agent));
  }
}
