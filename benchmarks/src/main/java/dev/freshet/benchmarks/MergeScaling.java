package dev.freshet.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * The same number of updates merged into a target and into one ten times its size. A statement is
 * kept current as changes come, so the time is from the backlog to the visible result.
 */
final class MergeScaling implements Benchmark {
  private static final int ROUNDS = 7;
  private static final int WARM_UP_ROUNDS = 2;

  private final int largerRows;

  MergeScaling(int largerRows) {
    this.largerRows = largerRows;
  }

  @Override
  public List<Figure> run(Path folder) throws Exception {
    int updates = largerRows / 50;
    double smaller =
        seconds(Files.createDirectory(folder.resolve("smaller")), largerRows / 10, updates);
    double larger = seconds(Files.createDirectory(folder.resolve("larger")), largerRows, updates);
    return List.of(
        Figure.of("%,d updates into %,d rows".formatted(updates, largerRows / 10), smaller, "s"),
        Figure.of("%,d updates into %,d rows".formatted(updates, largerRows), larger, "s"),
        Figure.of("larger against smaller", larger / smaller, "times").atMost(1.5));
  }

  /** The median of several rounds, each on other rows from all over the table. */
  private static double seconds(Path folder, int rows, int updates) throws Exception {
    try (Database database = new Database(folder)) {
      database.run(Orders.create("orders") + Orders.insert(rows));
      try (Product product =
          new Product(folder, Mirror.source(database) + Mirror.SQL + Mirror.RESUME)) {
        product.catchUp();
        int stride = rows / updates;
        double[] times = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
          database.buildBacklog(
              "update orders set amount = amount + 1 where id %% %d = %d"
                  .formatted(stride, round % stride));
          times[round] = Stopwatch.seconds(product::catchUp);
        }
        Mirror.check(product, database);
        double[] sorted = Arrays.stream(times).skip(WARM_UP_ROUNDS).sorted().toArray();
        return sorted[sorted.length / 2];
      }
    }
  }
}
