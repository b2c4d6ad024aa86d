package dev.freshet.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/**
 * Money that moves between accounts without pause, and a reader who checks all the while that no
 * transfer shows by half and that none is taken back.
 */
final class Transfers implements AutoCloseable {
  static final String TABLES = "public.accounts, public.transfers";

  private static final String BRANCHES =
      "select id % 7 as branch, sum(balance) as total from accounts group by 1";
  static final String SQL =
      "create dynamic table branches target_lag = '1 second' as "
          + BRANCHES
          + ";\ncreate dynamic table moves target_lag = '1 second' as select count(*) as n from transfers;\n";

  /** With it, {@link #addMany} makes more state than the workers' memory holds. */
  static final String BULKY_SQL =
      """
      create dynamic table bulky target_lag = '1 second' publish = false as
        select amount, repeat('x', 1000) as padding from transfers;
      create dynamic table bulk target_lag = '1 second' as
        select count(*) as n from bulky where length(padding) = 1000;
      """;

  private static final String TOTALS =
      "select (select sum(balance) from accounts), (select sum(total) from branches), (select n from moves)";

  private final TestDatabase database;
  private final Function<String, List<String>> warehouse;

  private final AtomicLong visible = new AtomicLong();
  private final List<CompletableFuture<Void>> threads = new ArrayList<>();
  private volatile boolean going;

  /** The function answers a query in the warehouse, with commas between a row's values. */
  Transfers(TestDatabase database, Function<String, List<String>> warehouse) throws SQLException {
    this.database = database;
    this.warehouse = warehouse;
    database.run(
        """
        create table accounts (id int primary key, balance int);
        insert into accounts select n, 10 from generate_series(0, 99) n;
        -- With no key, a transfer that arrived twice would count twice.
        create table transfers (amount int);
        alter table transfers replica identity full""");
  }

  /** The tables must be visible already. */
  void start() {
    going = true;
    for (Runnable work : List.<Runnable>of(this::trade, this::read)) {
      threads.add(CompletableFuture.runAsync(work, task -> new Thread(task, "transfers").start()));
    }
  }

  /** In one transaction, and with amounts that no earlier row has. */
  void addMany() throws SQLException {
    database.run(
        "insert into transfers select n + (select coalesce(max(amount), 0) from transfers) from generate_series(1, 30000) n");
  }

  /** Waits until the reader sees transfers that have yet to be made. */
  void awaitFlow() {
    long goal = inDatabase() + 20;
    await()
        .atMost(EndToEnd.PATIENCE)
        .until(
            () -> {
              threads.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
              return visible.get() >= goal;
            });
  }

  /** Whether transfers are committed that the reader has not seen. */
  boolean areUnderWay() {
    return inDatabase() > visible.get();
  }

  private long inDatabase() {
    try {
      return Long.parseLong(database.rows("select count(*) from transfers").get(0));
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Ends the load, and checks that the warehouse comes to hold exactly what the database does. */
  void finishAndCheck(Runnable catchUp) throws SQLException {
    close();
    catchUp.run();
    assertThat(look()).isEqualTo(inDatabase());
    assertThat(warehouse.apply("select * from branches"))
        .containsExactlyInAnyOrderElementsOf(database.rows(BRANCHES));
    assertThat(warehouse.apply("select count(*), sum(amount) from transfers"))
        .isEqualTo(database.rows("select count(*), sum(amount) from transfers"));
  }

  private long look() {
    String totals = warehouse.apply(TOTALS).get(0);
    assertThat(totals).startsWith("1000,1000,");
    long seen = Long.parseLong(totals.substring("1000,1000,".length()));
    assertThat(seen).isGreaterThanOrEqualTo(visible.getAndSet(seen));
    return seen;
  }

  private void read() {
    while (going) {
      look();
      LockSupport.parkNanos(Duration.ofMillis(250).toNanos());
    }
  }

  /** A transaction that stands half done for so many seconds. */
  static String one(Random random, double seconds) {
    return """
            begin;
            update accounts set balance = balance - %1$d where id = %2$d;
            select pg_sleep(%4$s);
            update accounts set balance = balance + %1$d where id = %3$d;
            insert into transfers values (%1$d);
            commit"""
        .formatted(1 + random.nextInt(9), random.nextInt(100), random.nextInt(100), seconds);
  }

  private void trade() {
    Random random = new Random(1);
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      while (going) {
        statement.execute(one(random, 0.02));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Throws what the reader has found wrong. */
  @Override
  public void close() {
    going = false;
    threads.forEach(CompletableFuture::join);
  }
}
