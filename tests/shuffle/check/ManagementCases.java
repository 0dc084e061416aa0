package giveway.check;

import static giveway.check.Clients.APP;
import static giveway.check.Clients.fetch;
import static giveway.check.Expect.await;
import static giveway.check.Expect.refused;
import static giveway.check.Expect.require;
import static giveway.check.Options.host;
import static giveway.check.Options.port;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Map;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.apache.spark.network.shuffle.checksum.ShuffleChecksumHelper;
import org.apache.spark.network.shuffle.protocol.BlockTransferMessage;
import org.apache.spark.network.shuffle.protocol.CorruptionCause;
import org.apache.spark.network.shuffle.protocol.DiagnoseCorruption;

/** Removal, directory look-up and corruption diagnosis. */
final class ManagementCases extends Cases {
  ManagementCases(Suite suite) {
    super(suite);
  }

  void remove(int expectedCount, String... names) throws Exception {
    int count = await(client.removeBlocks(host, port, main.execId, names));
    require(count == expectedCount, "removed " + count + ", expected " + expectedCount);
    for (String name : names) require(!Files.exists(main.path(name)), name + " still exists");
  }

  /** Asks on a Wire, because the store client turns every error into UNKNOWN_ISSUE. */
  void diagnose(Wire wire, Cause expected, long map, long sum, String algorithm) throws Exception {
    var reply = (CorruptionCause) BlockTransferMessage.Decoder.fromByteBuffer(
        wire.rpc(new DiagnoseCorruption(APP, "1", 9, map, 1, sum, algorithm).toByteBuffer()));
    require(reply.cause == expected, "expected " + expected + ", got " + reply.cause);
  }

  void checkDiagnosis(String algorithm, long map, Checksum checksum) {
    String name = "DiagnoseCorruption " + algorithm + ": pass, network, disk";
    if (!Suite.selected(name)) return;
    try {
      ShuffleChecksumHelper.getChecksumByAlgorithm(algorithm);
    } catch (UnsupportedOperationException e) {
      suite.skip(name, "not in this Spark version");
      return;
    }
    checkOnWire(name, wire -> {
      ByteBuffer sums = ByteBuffer.allocate(24);
      for (String id : main.writeMap(9, map, 100, 50_000, 100)) {
        checksum.reset();
        checksum.update(main.expected(id));
        sums.putLong(checksum.getValue());
      }
      Files.write(main.mapFile(9, map, "checksum." + algorithm), sums.array());
      long good = sums.getLong(8);
      diagnose(wire, Cause.CHECKSUM_VERIFY_PASS, map, good, algorithm);
      diagnose(wire, Cause.NETWORK_ISSUE, map, good ^ 1, algorithm);
      byte[] data = Files.readAllBytes(main.mapFile(9, map, "data"));
      data[30_000] ^= 1;
      Files.write(main.mapFile(9, map, "data"), data);
      diagnose(wire, Cause.DISK_ISSUE, map, good, algorithm);
    });
  }

  @Override
  void run() throws Exception {
    check("RemoveBlocks: rdd blocks", () -> {
      String gone = main.writeRdd(8, 0, 10), kept = main.writeRdd(8, 1, 10);
      verify(main, gone);
      remove(1, gone, "rdd_8_99");
      refused(() -> fetch(client, main, false, gone).get(gone));
      verify(main, kept);
    });
    check("RemoveBlocks: shuffle files", () -> {
      String id = main.writeMap(8, 0, 10)[0];
      verify(main, id);
      remove(2, "shuffle_8_0_0.index", "shuffle_8_0_0.data");
      refused(() -> fetch(client, main, false, id).get(id));
    });
    check("rdd block deleted and stored again", () -> {
      verify(main, main.writeRdd(8, 5, 300));
      Files.delete(main.path("rdd_8_5"));
      verify(main, main.writeRdd(8, 5, 700));
    });
    check("GetLocalDirsForExecutors", () -> {
      Store second = new Store("9", 64, "g1", "g2").register(client);
      Map<String, String[]> dirs = localDirs("1", "9");
      require(dirs.size() == 2 && Arrays.equals(dirs.get("1"), main.dirs) &&
              Arrays.equals(dirs.get("9"), second.dirs),
          "wrong dirs");
    });
    checkDiagnosis("ADLER32", 0, new Adler32());
    checkDiagnosis("CRC32", 1, new CRC32());
    checkDiagnosis("CRC32C", 2, new CRC32C());
    checkOnWire("DiagnoseCorruption: no checksum file, unknown algorithm", wire -> {
      main.writeMap(9, 3, 10, 10);
      diagnose(wire, Cause.UNKNOWN_ISSUE, 3, 0, "ADLER32");
      diagnose(wire, Cause.UNSUPPORTED_CHECKSUM_ALGORITHM, 3, 0, "MD5");
    });
  }
}
