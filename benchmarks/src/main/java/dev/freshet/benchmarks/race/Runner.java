package dev.freshet.benchmarks.race;

import dev.freshet.benchmarks.Usage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** An engine at work on one workload, in a JVM of its own. */
interface Runner extends AutoCloseable {
  /** The heap that every engine gets. */
  String HEAP = "-Xmx2g";

  /** The threads, or the parallelism, that every engine gets. */
  int THREADS = Math.min(Track.PARTITIONS, Runtime.getRuntime().availableProcessors());

  /** Where and on what an engine runs. Its name is new, and prefixes what it creates. */
  record Heat(Track track, Workload workload, String name, Path folder) {}

  /** When the result was complete, by {@link System#nanoTime}, and whether it was right. */
  record Finish(long nanoTime, double cpuSeconds, boolean correct) {}

  Usage usage();

  /** Waits for the result. */
  Finish finish() throws Exception;

  @Override
  void close();

  /** Starts a peer, with the collector that gives the most throughput. */
  static Process startJvm(Heat heat, String classPath, String mainClass, List<String> arguments)
      throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of(
            HEAP,
            "-XX:+UseParallelGC",
            "--add-opens=java.base/java.util=ALL-UNNAMED",
            "--add-opens=java.base/java.lang=ALL-UNNAMED"));
    // Of what bin/freshet sets for a pipeline, these make the peers faster too.
    command.addAll(
        List.of(
            "-Xms768m",
            "-XX:MetaspaceSize=256m",
            "-XX:+UseTransparentHugePages",
            "-XX:AllocatePrefetchInstr=3",
            "-XX:Tier4InvocationThreshold=50000",
            "-XX:Tier4MinInvocationThreshold=6000",
            "-XX:Tier4CompileThreshold=150000",
            "-XX:Tier4BackEdgeThreshold=400000",
            "-XX:InlineSmallCode=1000"));
    command.add("-Djava.io.tmpdir=" + heat.folder());
    command.addAll(
        List.of("-Dlogback.configurationFile=benchmark-logback.xml", "-cp", classPath, mainClass));
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command);
    // As bin/freshet does, for less resident memory and a faster RocksDB.
    builder.environment().put("MALLOC_ARENA_MAX", "2");
    builder.environment().put("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
    return builder
        .redirectErrorStream(true)
        .redirectOutput(heat.folder().resolve("engine.log").toFile())
        .start();
  }
}
