package dev.freshet.benchmarks;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A hundred tables over twelve partitions, whose state is larger than the memory that the process
 * may take. Half of them hold a wide copy of the source, and half sum one of those up. The broker
 * and DuckDB are in the same process, and every setting of memory has its default.
 */
final class ManyTables implements Benchmark {
  private static final int TABLES = 100;
  private static final int PARTITIONS = 12;
  private static final int BUDGET_MEGABYTES = 2048;
  private static final int ROWS = Integer.getInteger("freshet.rows", 48_000);

  /** A kilobyte that does not compress. */
  private static final String NOISE =
      "(select string_agg(md5(random()::text || id || part), '') from generate_series(1, 32) part)";

  @Override
  public List<Figure> run(Path folder) throws Exception {
    try (Database database = new Database(folder)) {
      database.run(
          "create table notes (id int primary key, n int, body text);"
              + "insert into notes select id, id, %s from generate_series(1, %d) id"
                  .formatted(NOISE, ROWS));
      StringBuilder sql = new StringBuilder(database.source("notes", ""));
      for (int i = 0; i < TABLES / 2; i++) {
        sql.append(
            """
            create dynamic table copy_%1$d target_lag = downstream publish = false as
              select id, n + %1$d as n, body from notes;
            create dynamic table sum_%1$d target_lag = '1 minute' as
              select id %% 100 as part, sum(n + length(body)) as total from copy_%1$d group by 1;
            """
                .formatted(i));
      }
      try (Product product =
          Product.launch(
              folder, "bench", "partitions: " + PARTITIONS + "\n", sql.toString(), "-Xmx512m")) {
        product.awaitReady();
        double load = Stopwatch.seconds(product::catchUp);
        database.run("update notes set n = n + 1 where id % 20 = 0");
        double update = Stopwatch.seconds(product::catchUp);
        for (int i = 0; i < TABLES / 2; i++) {
          product.expect(
              "select sum(total) from sum_" + i,
              database.numbers("select sum(n + " + i + " + length(body)) from notes"));
        }
        return List.of(
            Figure.of("first load", load, "s"),
            Figure.of("an update of every twentieth row", update, "s"),
            Figure.of(
                    "the workers' state on disk",
                    megabytes(folder.resolve("pipeline/.freshet/state")),
                    "MiB")
                .atLeast(BUDGET_MEGABYTES),
            product.peakMemory().atMost(BUDGET_MEGABYTES));
      }
    }
  }

  /** RocksDB deletes files meanwhile, and those count as empty. */
  private static double megabytes(Path path) {
    File[] inside = path.toFile().listFiles();
    return inside == null
        ? path.toFile().length() / 1048576.0
        : Stream.of(inside).mapToDouble(file -> megabytes(file.toPath())).sum();
  }
}
