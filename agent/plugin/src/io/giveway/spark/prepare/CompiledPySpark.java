package io.giveway.spark.prepare;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;

import io.giveway.spark.common.Reflect;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Spark's archives of Python hold no compiled files, so each executor's Python compiles them anew.
 * Spark always puts those beneath SPARK_HOME first. So the copy is a second home, of links to the
 * first, in which each archive is a folder of the same name. Each Spark has a copy of its own,
 * since running executors go on reading theirs after an upgrade.
 */
public final class CompiledPySpark {
  private static final String ARCHIVES = "python/lib";
  private static final String STAMP = "pyspark.stamp";

  private static final String FORGET_CORE_JAR = String.join("\n", "",
      "# Added by `giveway prepare`. Spark's core jar is on the path but holds no Python, and",
      "# its long index would be read again before every task.",
      "def _forget_core_jar():", "    import re, sys",
      "    is_jar = re.compile(r'/jars/spark-core_[^/]*[.]jar(/|$)').search",
      "    sys.path[:] = [entry for entry in sys.path if not is_jar(str(entry))]",
      "    for entry in [entry for entry in sys.path_importer_cache if is_jar(str(entry))]:",
      "        del sys.path_importer_cache[entry]", "_forget_core_jar()", "");

  private CompiledPySpark() {}

  /**
   * In an executor, before its first task. The settings cannot do this, because Python would not
   * start where the copy is missing.
   */
  public static void use(String prepared) throws IOException {
    String sparkHome = System.getenv("SPARK_HOME");
    if (prepared == null || prepared.isEmpty() || sparkHome == null) return;
    if (!Files.isDirectory(Paths.get(sparkHome))) return;
    Path original = Paths.get(sparkHome).toRealPath();
    Path home = Paths.get(prepared, nameFor(original));
    if (!Files.isReadable(home.resolve(STAMP))) return;
    if (!Arrays.equals(Files.readAllBytes(home.resolve(STAMP)), stampOf(original, home))) return;
    @SuppressWarnings("unchecked")
    Map<String, String> environment = (Map<String, String>) Reflect.get(System.getenv(), "m");
    environment.put("SPARK_HOME", home.toString());
  }

  /** Returns the copy's name. */
  static String unpack(Path sparkHome, Path prepared) throws IOException {
    Path home = prepared.resolve(nameFor(sparkHome));
    Files.createDirectories(home.resolve(ARCHIVES));
    for (File archive : entriesOf(sparkHome.resolve(ARCHIVES))) {
      if (archive.getName().endsWith(".zip")) {
        unzip(archive, home.resolve(ARCHIVES).resolve(archive.getName()));
      }
    }
    Path start = home.resolve(ARCHIVES).resolve("pyspark.zip/pyspark/__init__.py");
    if (Files.exists(start)) Files.write(start, FORGET_CORE_JAR.getBytes(UTF_8), APPEND);
    for (String folder : new String[] {"", "python", ARCHIVES}) {
      for (File entry : entriesOf(sparkHome.resolve(folder))) {
        Path link = home.resolve(folder).resolve(entry.getName());
        if (!Files.exists(link)) Files.createSymbolicLink(link, entry.toPath());
      }
    }
    Files.write(home.resolve(STAMP), stampOf(sparkHome, home));
    return nameFor(sparkHome);
  }

  private static String identityOf(Path sparkHome) {
    File archive = sparkHome.resolve(ARCHIVES).resolve("pyspark.zip").toFile();
    return archive.length() + " " + archive.lastModified() / 1000 + " " + sparkHome;
  }

  private static String nameFor(Path sparkHome) {
    return "spark-" + Integer.toHexString(identityOf(sparkHome).hashCode());
  }

  /** The format's version, the number of sources, and their Spark. A cleaner may remove some. */
  private static byte[] stampOf(Path sparkHome, Path copy) {
    return ("1 " + sourcesIn(copy.resolve(ARCHIVES).toFile()) + " " + identityOf(sparkHome))
        .getBytes(UTF_8);
  }

  private static int sourcesIn(File folder) {
    String[] names = folder.list();
    if (names == null) return 1;
    int count = 0;
    for (String name : names) {
      if (name.equals("__pycache__")) continue;
      count += name.endsWith(".py") ? 1 : sourcesIn(new File(folder, name));
    }
    return count;
  }

  private static File[] entriesOf(Path folder) {
    return Files.isDirectory(folder) ? folder.toFile().listFiles() : new File[0];
  }

  private static void unzip(File archive, Path folder) throws IOException {
    try (ZipFile zip = new ZipFile(archive)) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        Path target = folder.resolve(entry.getName()).normalize();
        if (entry.isDirectory() || !target.startsWith(folder)) continue;
        Files.createDirectories(target.getParent());
        try (InputStream in = zip.getInputStream(entry)) {
          Files.copy(in, target);
        }
      }
    }
  }
}
