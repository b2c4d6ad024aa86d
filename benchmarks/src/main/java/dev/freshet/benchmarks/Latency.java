package dev.freshet.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Commit to visible under pgbench at 300 transactions a second, through a join and two aggregates.
 * Beside pgbench a writer commits numbered probes, and a reader asks the warehouse for the latest.
 * All tables show an epoch at once, so a probe's delay is that of the transactions around it.
 */
final class Latency implements Benchmark {
  private static final int WARM_UP_PROBES = 400;
  private static final int COUNTED_PROBES = 800;

  /** The JVM goes on compiling for about two minutes, on the same cores. */
  private static final int SETTLING_PROBES = 2_400;

  private static final int PROBES = SETTLING_PROBES + COUNTED_PROBES;

  private static final String TABLES =
      """
      create dynamic table by_teller target_lag = '1 second' as
        select t.tid, t.bid, sum(h.delta) as moved from pgbench_history h join pgbench_tellers t on t.tid = h.tid group by 1, 2;
      create dynamic table by_branch target_lag = '1 second' as select bid, sum(moved) as moved from by_teller group by 1;
      create dynamic table last_probe target_lag = '1 second' as select max(id) as id from probes;
      """;

  @Override
  public List<Figure> run(Path folder) throws Exception {
    try (Database database = new Database(folder)) {
      if (pgbench(database, folder, "-i", "-q").waitFor() != 0) {
        throw new IOException("pgbench failed. See " + folder.resolve("pgbench.log"));
      }
      database.run(
          "alter table pgbench_history replica identity full; create table probes (id int primary key)");
      String source =
          database.source(
              "pgbench_accounts, pgbench_tellers, pgbench_branches, pgbench_history, probes", "");
      try (Product product = new Product(folder, source + TABLES)) {
        product.catchUp();
        Process load = pgbench(database, folder, "-n", "-c", "4", "-R", "300", "-T", "3600");
        double[] delays;
        double seconds;
        try {
          long began = System.nanoTime();
          delays =
              new Probes("insert into probes values (%d)"::formatted, "select id from last_probe")
                  .delays(database, product, PROBES);
          seconds = (System.nanoTime() - began) / 1e9;
        } finally {
          load.destroy();
          load.waitFor();
        }
        product.catchUp();
        product.expect(
            "select sum(moved) from by_branch",
            database.numbers("select sum(delta) from pgbench_history"));
        Figure rate =
            Figure.of(
                "pgbench",
                database.numbers("select count(*) from pgbench_history").get(0).doubleValue()
                    / seconds,
                "tx/s");
        double[] early = Arrays.copyOf(delays, WARM_UP_PROBES + COUNTED_PROBES);
        return Stream.of(
                Stream.of(rate),
                figures("in the first minute", early, WARM_UP_PROBES),
                figures("after two minutes", delays, SETTLING_PROBES))
            .flatMap(figures -> figures)
            .toList();
      }
    }
  }

  private static Stream<Figure> figures(String when, double[] delays, int skipped) {
    return Probes.figures(delays, skipped, 500).stream().map(figure -> figure.qualified(when));
  }

  private static Process pgbench(Database database, Path folder, String... arguments)
      throws IOException {
    List<String> command = new ArrayList<>(List.of("pgbench"));
    command.addAll(List.of(arguments));
    command.add(database.server().url());
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(folder.resolve("pgbench.log").toFile())
        .start();
  }
}
