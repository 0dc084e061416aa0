package io.giveway.yarn;

import java.io.File;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells giveway-shuffle which applications start and end on this node, and their secrets. It serves
 * no block and stores nothing. No trouble with the sidecar reaches the NodeManager.
 */
public final class GivewayShuffleService extends AuxiliaryService {
  static final Logger LOG = LoggerFactory.getLogger(GivewayShuffleService.class.getName());

  private static final String PROGRAM = "giveway-shuffle";
  private static final String SOCKET = "/run/giveway-shuffle/yarn.sock";

  private final Outbox outbox = new Outbox();
  private SidecarLink link;

  public GivewayShuffleService() {
    super("giveway_shuffle");
  }

  @Override
  protected void serviceInit(Configuration conf) throws Exception {
    link = new SidecarLink(outbox, conf.getTrimmed("giveway.shuffle.program", installedProgram()),
        conf.getTrimmed("giveway.shuffle.socket", SOCKET));
    super.serviceInit(conf);
  }

  @Override
  protected void serviceStart() {
    link.start();
  }

  @Override
  protected void serviceStop() {
    if (link != null) link.stop();
  }

  /** Called for each container, before its launch. */
  @Override
  public void initializeApplication(ApplicationInitializationContext context) {
    String id = context.getApplicationId().toString();
    ByteBuffer data = context.getApplicationDataForService();
    try {
      if (!outbox.start(Message.start(id, context.getUser(), data))) {
        LOG.warn("giveway-shuffle has not confirmed " + id + " yet. Executors cannot start on this"
            + " node until it runs and answers");
      }
    } catch (IllegalArgumentException tooLarge) {
      LOG.warn("Not announcing " + id + " to giveway-shuffle: " + tooLarge.getMessage());
    }
  }

  /** Called for every application, also for those that began before this NodeManager did. */
  @Override
  public void stopApplication(ApplicationTerminationContext context) {
    outbox.end(Message.end(context.getApplicationId().toString()));
  }

  /** The NodeManager takes null to mean that there is no such service. */
  @Override
  public ByteBuffer getMetaData() {
    return ByteBuffer.allocate(0);
  }

  /** The jar is in PREFIX/share/giveway. A copy of it elsewhere relies on the PATH. */
  private static String installedProgram() {
    try {
      File jar = new File(
          GivewayShuffleService.class.getProtectionDomain().getCodeSource().getLocation().toURI());
      File program = new File(jar.getParentFile(), "../../bin/" + PROGRAM);
      return program.canExecute() ? program.getPath() : PROGRAM;
    } catch (URISyntaxException | RuntimeException notAFile) {
      return PROGRAM;
    }
  }
}
