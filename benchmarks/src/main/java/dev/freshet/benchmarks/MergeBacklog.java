package dev.freshet.benchmarks;

import java.nio.file.Path;
import java.util.List;

/** One MERGE of a stream's whole backlog, through a 512 MB heap. */
final class MergeBacklog implements Benchmark {
  private final int changes;

  MergeBacklog(int changes) {
    this.changes = changes;
  }

  @Override
  public List<Figure> run(Path folder) throws Exception {
    int updates = changes / 5;
    int deletes = changes / 20;
    int existing = updates + deletes;
    int inserts = changes - existing;
    try (Database database = new Database(folder)) {
      database.run(Orders.create("orders") + Orders.insert(existing));
      try (Product product = new Product(folder, Mirror.source(database) + Mirror.SQL)) {
        product.runTask(Mirror.TASK);
        product.catchUp();
        database.buildBacklog(
            "update orders set amount = amount + 1 where id <= %d; delete from orders where id > %d;"
                    .formatted(updates, updates)
                + Orders.insert("orders", existing + 1, changes, "n % 100000"));
        double toStream = Stopwatch.seconds(product::catchUp);
        double toTarget =
            Stopwatch.seconds(
                () -> {
                  product.runTask(Mirror.TASK);
                  product.catchUp();
                });
        product.expect(
            "select rows_inserted, rows_updated, rows_deleted from freshet_task_history where run_number = 2",
            database.numbers("select %d, %d, %d".formatted(inserts, updates, deletes)));
        Mirror.check(product, database);
        return List.of(
            Figure.of("%,d changes into the stream".formatted(changes), toStream, "s"),
            Figure.of("one run, until it is visible", toTarget, "s"),
            product.peakMemory());
      }
    }
  }
}
