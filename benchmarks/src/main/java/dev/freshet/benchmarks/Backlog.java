package dev.freshet.benchmarks;

import java.nio.file.Path;
import java.util.List;

/** A million changes, a hundred to a transaction: to DuckDB, and through a bare Debezium engine. */
final class Backlog implements Benchmark {
  private static final int CHANGES = 1_000_000;

  /** Each transaction inserts 60 orders, updates 35 and deletes 5. */
  private static final String LOAD =
      Orders.inTransactions(
          CHANGES / 100,
          Orders.insert("orders", "t * 60 + 1", "t * 60 + 60", "n % 100000")
              + """
              update orders set amount = amount + 1, status = 'paid' where id between t / 2 * 60 + 1 and t / 2 * 60 + 35;
              delete from orders where id between t / 2 * 60 + 41 + t % 2 * 5 and t / 2 * 60 + 45 + t % 2 * 5;
              """);

  @Override
  public List<Figure> run(Path folder) throws Exception {
    double bare = CHANGES / bareSeconds(folder.resolve("bare"));
    try (Database database = new Database(folder)) {
      database.run(Orders.create("orders"));
      try (Product product =
          new Product(folder, database.source("public.orders", "") + Orders.BY_DAY)) {
        product.catchUp();
        database.buildBacklog(LOAD);
        double cpuBefore = product.usage().cpuSeconds();
        double rate = CHANGES / Stopwatch.seconds(product::catchUp);
        double cpu = product.usage().cpuSeconds() - cpuBefore;
        Orders.check(product, database);
        return List.of(
            Figure.of("bare Debezium engine", bare, "rows/s"),
            Figure.of("Freshet, source table and aggregate visible", rate, "rows/s"),
            Figure.of("ratio", rate / bare, "").atLeast(0.6),
            Figure.of("Freshet's CPU time", cpu, "s"),
            product.peakMemory());
      }
    }
  }

  private static double bareSeconds(Path folder) throws Exception {
    try (Database database = new Database(folder)) {
      database.run(Orders.create("orders") + Orders.insert("orders", 0, 0, "0"));
      try (BareDebezium engine = new BareDebezium(database, CHANGES + 1)) {
        engine.await();
        while (database
            .numbers("select pid from pg_stat_replication where state = 'streaming'")
            .isEmpty()) {
          Thread.sleep(100);
        }
        database.buildBacklog(LOAD);
        return Stopwatch.seconds(engine::await);
      }
    }
  }
}
