package dev.freshet.benchmarks;

import java.nio.file.Path;
import java.util.List;

/** Commit to merged and visible, through a triggered task, with no TARGET_LAG to hurry epochs. */
final class MergeLatency implements Benchmark {
  private static final int EXISTING = 10_000;
  private static final int WARM_UP_PROBES = 300;
  private static final int PROBES = WARM_UP_PROBES + 600;

  @Override
  public List<Figure> run(Path folder) throws Exception {
    try (Database database = new Database(folder)) {
      database.run(Orders.create("orders") + Orders.insert(EXISTING));
      try (Product product =
          new Product(folder, Mirror.source(database) + Mirror.SQL + Mirror.RESUME)) {
        product.catchUp();
        double[] delays =
            new Probes(
                    MergeLatency::transaction,
                    "select max(id) - %d from mirror".formatted(EXISTING))
                .delays(database, product, PROBES);
        product.catchUp();
        Mirror.check(product, database);
        return Probes.figures(delays, WARM_UP_PROBES, 2000);
      }
    }
  }

  /** Adds an order, and changes ten others. */
  private static String transaction(int number) {
    return Orders.insert("orders", EXISTING + number, EXISTING + number, "1")
        + "update orders set amount = amount + 1 where id between %1$d and %1$d + 9"
            .formatted(number * 10);
  }
}
