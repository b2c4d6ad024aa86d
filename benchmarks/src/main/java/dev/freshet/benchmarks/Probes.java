package dev.freshet.benchmarks;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntFunction;

/**
 * A writer that commits numbered transactions, and a reader that asks the warehouse for the latest.
 *
 * @param transaction the SQL for a number, from 1
 * @param latest a query for the greatest number that is visible
 */
record Probes(IntFunction<String> transaction, String latest) {
  private static final int PROBE_INTERVAL_MILLIS = 47;
  private static final int READ_INTERVAL_MILLIS = 20;

  /** The milliseconds from each commit until it is seen. */
  double[] delays(Database database, Product product, int count) throws Exception {
    double[] delays = new double[count];
    AtomicLongArray sentAt = new AtomicLongArray(count);
    FutureTask<Boolean> writer =
        new FutureTask<>(
            () -> {
              for (int id = 1; id <= count; id++) {
                sentAt.set(id - 1, System.nanoTime());
                database.run(transaction.apply(id));
                Thread.sleep(PROBE_INTERVAL_MILLIS);
              }
              return true;
            });
    new Thread(writer, "probes").start();
    for (int seen = 0;
        seen < count && (!writer.isDone() || writer.get());
        Thread.sleep(READ_INTERVAL_MILLIS)) {
      int visible = product.numbers(latest).get(0).intValue();
      for (long now = System.nanoTime(); seen < visible; seen++) {
        delays[seen] = (now - sentAt.get(seen)) / 1e6;
      }
    }
    writer.get();
    return delays;
  }

  static List<Figure> figures(double[] delays, int warmUp, int goalMillis) {
    double[] sorted = Arrays.stream(delays).skip(warmUp).sorted().toArray();
    return List.of(
        Figure.of("median", sorted[sorted.length / 2], "ms"),
        Figure.of("95th percentile", sorted[sorted.length * 95 / 100], "ms").atMost(goalMillis),
        Figure.of("longest", sorted[sorted.length - 1], "ms"));
  }
}
