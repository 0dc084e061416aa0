package giveway.check;

import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.ExternalShuffleService;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.netty.SparkTransportConf;
import scala.Option;

/**
 * Spark's own standalone shuffle service, for comparison. Its main class listens on every address,
 * so this builds the same service and has it listen on loopback. Settings are system properties.
 */
public final class SparkService {
  private SparkService() {}

  public static void main(String[] args) throws InterruptedException {
    var conf = new SparkConf().set("spark.shuffle.service.enabled", "true");
    var security = new org.apache.spark.SecurityManager(conf, Option.empty(), null);
    var handler = new ExternalShuffleService(conf, security).getBlockHandler();
    var transport =
        SparkTransportConf.fromSparkConf(conf, "shuffle", 0, Option.empty(), Option.empty());
    int port = conf.getInt("spark.shuffle.service.port", 7337);
    new TransportContext(transport, handler, true).createServer("127.0.0.1", port, List.of());
    Thread.currentThread().join();
  }
}
