package io.giveway.spark.control;

import static io.giveway.spark.common.Background.LOG;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.giveway.spark.common.Background;
import io.giveway.spark.common.Settings;
import io.giveway.spark.common.StandAside;
import io.giveway.spark.startup.AgentProgram;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Keeps an agent running beside the driver. The agent ends when its standard input closes. */
public final class AgentProcess {
  private static final long FIRST_PAUSE_MS = 250;
  private static final long LONGEST_PAUSE_MS = 60_000;
  private static final long WORKS_AFTER_MS = 10_000;
  private static final long SILENCE_LIMIT_MS = 60_000;
  private static final int EXIT_MISUSE = 2;

  private final AgentProgram program;
  private final List<String> arguments = new ArrayList<>();
  private final ControlServer server;
  private volatile String lastError = "";

  public AgentProcess(AgentProgram program, String config, Settings settings, Path controlFile,
      ControlServer server) {
    this.program = program;
    this.server = server;
    arguments.addAll(
        Arrays.asList("agent", "--attached", "--control-file", controlFile.toString()));
    if (!config.isEmpty()) arguments.addAll(Arrays.asList("--config", config));
    if (settings.adminPort != 0) arguments.add("--admin-port=" + settings.adminPort);
    if (!settings.adminBind.isEmpty()) arguments.add("--admin-bind=" + settings.adminBind);
  }

  /** Runs until it is interrupted. */
  public void supervise() throws InterruptedException {
    long pauseMs = FIRST_PAUSE_MS;
    while (true) {
      long startMs = Background.nowMs();
      try {
        int status = runOnce();
        if (Background.nowMs() - startMs > WORKS_AFTER_MS) pauseMs = FIRST_PAUSE_MS;
        if (status == EXIT_MISUSE) {
          pauseMs = LONGEST_PAUSE_MS;
        } else {
          LOG.warn("Giveway's agent ended with status " + status + " and is started again");
        }
      } catch (IOException | StandAside cannotStart) {
        error(cannotStart.getMessage());
      } finally {
        program.release();
      }
      Thread.sleep(pauseMs);
      pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
    }
  }

  private int runOnce() throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(arguments);
    command.add(0, program.prepare().toString());
    server.advertise(false);
    long startMs = Background.nowMs();
    Process agent = new ProcessBuilder(command).redirectErrorStream(true).start();
    Background.start("agent-log", () -> relayLog(agent));
    try {
      while (!agent.waitFor(1, TimeUnit.SECONDS)) {
        program.release();
        if (!lastError.isEmpty() && server.lastReportMs() - startMs > WORKS_AFTER_MS) {
          lastError = "";
          StandAside.withdraw();
        }
        if (Background.nowMs() - Math.max(startMs, server.lastReportMs()) > SILENCE_LIMIT_MS) {
          agent.destroyForcibly();
        }
      }
      return agent.exitValue();
    } catch (InterruptedException driverStops) {
      agent.getOutputStream().close();
      if (!agent.waitFor(1, TimeUnit.SECONDS)) agent.destroyForcibly();
      throw driverStops;
    }
  }

  /** Its lines are "TIME LEVEL giveway: TEXT", or "giveway: TEXT" for why it cannot start. */
  private void relayLog(Process agent) {
    try (BufferedReader lines =
             new BufferedReader(new InputStreamReader(agent.getInputStream(), UTF_8))) {
      for (String line; (line = lines.readLine()) != null;) {
        String[] parts = line.split(" ", 4);
        if (parts.length < 4 || !parts[2].equals("giveway:")) {
          error(line.replaceFirst("^giveway: ", ""));
        } else if (parts[1].matches("debug|info")) {
          LOG.info(parts[3]);
        } else {
          LOG.warn(parts[3]);
        }
      }
    } catch (IOException closedWithTheProcess) {
      // Nothing is left to relay.
    }
  }

  private void error(String why) {
    if (!why.equals(lastError)) {
      StandAside.announce(why + " (this is tried again at least once a minute)");
    }
    lastError = why;
    server.noteFaultOfAgent(why);
  }
}
