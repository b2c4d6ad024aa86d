package dev.freshet.benchmarks.race;

import dev.freshet.benchmarks.Product;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Flink SQL with RocksDB state and exactly-once checkpoints, set up for throughput. */
final class Flink {
  private static final String SOURCE =
      """
      CREATE TABLE %s (%s, PRIMARY KEY (id) NOT ENFORCED) WITH (
        'connector' = 'kafka', 'topic' = '%1$s', 'format' = 'debezium-json', 'scan.startup.mode' = 'earliest-offset',
        'properties.bootstrap.servers' = '%s', 'properties.enable.metrics.push' = 'false');
      """;

  /** Upserts are idempotent, so the result need not wait for a checkpoint. */
  private static final String RESULT =
      """
      CREATE TABLE results (k STRING, total DECIMAL(38,2), n BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH (
        'connector' = 'upsert-kafka', 'topic' = '%s', 'key.format' = 'json', 'value.format' = 'json',
        'sink.buffer-flush.max-rows' = '200000', 'sink.buffer-flush.interval' = '500 ms',
        'properties.bootstrap.servers' = '%s', 'properties.enable.metrics.push' = 'false');
      """;

  private Flink() {}

  static Process start(Runner.Heat heat, boolean dropsRepeats) throws IOException {
    String servers = heat.track().servers();
    String sql =
        SOURCE.formatted(
                Race.ORDERS,
                "id BIGINT, customer_id BIGINT, amount DECIMAL(12,2), status STRING, ts BIGINT, note STRING",
                servers)
            + SOURCE.formatted(Race.CUSTOMERS, "id BIGINT, name STRING, segment STRING", servers)
            + RESULT.formatted(PeerRunner.resultTopic(heat.name()), servers)
            + "INSERT INTO results "
            + heat.workload().flinkSql()
            + ";\n";
    List<String> arguments = new ArrayList<>();
    arguments.add(Files.writeString(heat.folder().resolve("job.sql"), sql).toString());
    settings(heat, dropsRepeats).forEach((key, value) -> arguments.add(key + "=" + value));
    Path built = Product.HOME.resolve("benchmarks/flink/target");
    String classPath =
        built.resolve("classes")
            + File.pathSeparator
            + Files.readString(built.resolve("classpath")).strip();
    return Runner.startJvm(heat, classPath, "dev.freshet.benchmarks.flink.FlinkScript", arguments);
  }

  private static Map<String, Object> settings(Runner.Heat heat, boolean dropsRepeats) {
    Map<String, Object> settings = new TreeMap<>();
    for (String host :
        List.of(
            "rest.bind-address",
            "rest.address",
            "jobmanager.bind-host",
            "jobmanager.rpc.address",
            "taskmanager.bind-host",
            "taskmanager.host")) {
      settings.put(host, "127.0.0.1");
    }
    settings.put("rest.bind-port", 0);
    settings.put("restart-strategy.type", "none");
    settings.put("parallelism.default", Runner.THREADS);
    settings.put("pipeline.object-reuse", true);
    settings.put("taskmanager.memory.managed.size", "1g");
    settings.put("state.backend.type", "rocksdb");
    settings.put("state.backend.rocksdb.use-bloom-filter", true);
    settings.put("execution.checkpointing.mode", "EXACTLY_ONCE");
    settings.put("execution.checkpointing.interval", "5 s");
    settings.put("execution.checkpointing.incremental", true);
    settings.put("execution.checkpointing.dir", heat.folder().resolve("checkpoints").toUri());
    settings.put("table.exec.source.cdc-events-duplicate", dropsRepeats);
    settings.put("table.exec.sink.upsert-materialize", "NONE");
    settings.put("table.optimizer.agg-phase-strategy", "TWO_PHASE");
    boolean joins = heat.workload().readsCustomers();
    settings.put("table.exec.mini-batch.enabled", true);
    settings.put("table.exec.mini-batch.allow-latency", joins ? "5 s" : "1 s");
    settings.put("table.exec.mini-batch.size", joins ? 500_000 : 50_000);
    return settings;
  }
}
