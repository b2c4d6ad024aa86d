package dev.freshet.benchmarks;

import java.nio.file.Path;

/** One transaction of five million rows through a 512 MB heap, against one a tenth its size. */
final class LargeTransaction extends TenfoldLoad {
  private static final int ROWS = 5_000_000;

  LargeTransaction() {
    super(ROWS);
  }

  @Override
  Load load(Path folder, int rows) throws Exception {
    try (Database database = new Database(folder)) {
      database.run(Orders.create("orders"));
      try (Product product =
          new Product(folder, database.source("public.orders", "") + Orders.BY_DAY)) {
        product.catchUp();
        database.buildBacklog(Orders.insert(rows));
        double seconds = Stopwatch.seconds(product::catchUp);
        Orders.check(product, database);
        return new Load(Figure.of("%,d rows".formatted(rows), seconds, "s"), product.peakMemory());
      }
    }
  }
}
