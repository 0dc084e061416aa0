package io.giveway.spark.slots;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class LimitsTest {
  @TempDir Path root;

  private void write(String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text + "\n");
  }

  private String hindrance(boolean inPod) {
    return new Limits(root, inPod).hindrance(0);
  }

  @Test
  void aHostThatShowsNothingHindersNothing() {
    assertEquals("", hindrance(true));
  }

  @Test
  void aQuotaCountsOnlyIfItIsTheExecutorsOwn() throws IOException {
    write("proc/self/cgroup", "0::/");
    write("sys/fs/cgroup/cpu.max", "max 100000");
    assertEquals("", hindrance(true));
    write("sys/fs/cgroup/cpu.max", "200000 100000");
    assertEquals(Limits.CPU_LIMIT, hindrance(true));
    assertEquals("", hindrance(false));
  }

  @Test
  void yarnsStrictGroupsAreALimit() throws IOException {
    write(
        "proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/hadoop-yarn/container_1_0001_01_02\n0::/");
    String quota = "sys/fs/cgroup/cpu,cpuacct/hadoop-yarn/container_1_0001_01_02/cpu.cfs_quota_us";
    write(quota, "-1");
    assertEquals("", hindrance(false));
    write(quota, "250000");
    assertEquals(Limits.CPU_LIMIT, hindrance(false));
  }

  @Test
  void aContainersPageCacheIsNoPressure() throws IOException {
    write("proc/self/cgroup", "0::/kubepods/unseen");
    write("sys/fs/cgroup/memory.max", "1000");
    write("sys/fs/cgroup/memory.stat", "inactive_anon 999\nanon 500\nfile 500");
    assertEquals("", hindrance(true));
    write("sys/fs/cgroup/memory.stat", "anon 970\nfile 30");
    assertTrue(hindrance(true).contains("memory limit"));
  }

  @Test
  void aNodesPressureIsRememberedForAMinute() throws IOException {
    write("proc/meminfo", "MemTotal:  1000 kB\nMemFree:  10 kB\nMemAvailable:  50 kB");
    Limits limits = new Limits(root, false);
    assertTrue(limits.hindrance(0).contains("short of memory"));
    write("proc/meminfo", "MemTotal:  1000 kB\nMemFree:  10 kB\nMemAvailable:  500 kB");
    assertTrue(limits.hindrance(59_000).contains("short of memory"));
    assertEquals("", limits.hindrance(60_000));
  }

  @Test
  void eachManagersWordsForALackOfMemoryAreKnown() {
    for (String reason : List.of("ExceptionFailure(java.lang.OutOfMemoryError,Java heap space",
             "org.apache.spark.memory.SparkOutOfMemoryError", "PythonException: MemoryError",
             "Python worker exited unexpectedly (crashed)", "Command exited with code 52",
             "Container killed by YARN for exceeding physical memory limits.", "Exit status: 137.",
             "termination reason: OOMKilled")) {
      assertTrue(OutOfMemory.isSaidBy(reason), reason);
    }
    for (String reason : List.of("Executor killed by driver.", "Command exited with code 143",
             "Command exited with code 1520", "ZeroDivisionError at line 52", "no column ROOM_ID",
             "Giveway gave it back for OOM test: it is another application's turn.")) {
      assertEquals(false, OutOfMemory.isSaidBy(reason), reason);
    }
  }
}
