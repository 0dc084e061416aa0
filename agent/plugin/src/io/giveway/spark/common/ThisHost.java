package io.giveway.spark.common;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;

/** The names and addresses that a cluster manager may have for this machine. */
public final class ThisHost {
  private static final Set<String> NAMES = names();

  private ThisHost() {}

  public static boolean isNamed(String host) {
    return NAMES.contains(host);
  }

  /** For a name that the machine does not know as its own, such as an alias. This may ask DNS. */
  public static boolean hasAddressOf(String host) {
    try {
      return Arrays.stream(InetAddress.getAllByName(host))
          .anyMatch(address -> NAMES.contains(address.getHostAddress()));
    } catch (UnknownHostException unknown) {
      return false;
    }
  }

  private static Set<String> names() {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (String variable : new String[] {"SPARK_LOCAL_HOSTNAME", "SPARK_LOCAL_IP", "NM_HOST"}) {
      if (System.getenv(variable) != null) names.add(System.getenv(variable));
    }
    try {
      for (NetworkInterface each : Collections.list(NetworkInterface.getNetworkInterfaces())) {
        for (InetAddress address : Collections.list(each.getInetAddresses())) {
          names.add(address.getHostAddress());
        }
      }
      InetAddress local = InetAddress.getLocalHost();
      Collections.addAll(names, local.getHostName(), local.getCanonicalHostName());
    } catch (IOException nameless) {
      // Then the manager has no such name for it either.
    }
    return names;
  }
}
