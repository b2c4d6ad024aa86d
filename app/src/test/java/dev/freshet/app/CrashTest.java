package dev.freshet.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Kills the whole process, broker included, while money moves between accounts. */
class CrashTest extends EndToEnd {
  private static final String BRANCHES =
      "select id % 7 as branch, sum(balance) as total from accounts group by 1";
  private static final String TOTALS =
      "select (select sum(balance) from accounts), (select sum(total) from branches), (select n from moves)";

  private final AtomicBoolean trading = new AtomicBoolean(true);

  @Test
  void losesDoublesAndTearsNothing() throws Exception {
    database.run(
        """
        create table accounts (id int primary key, balance int);
        insert into accounts select n, 10 from generate_series(0, 99) n;
        -- With no key, a transfer that arrived twice would count twice.
        create table transfers (amount int);
        alter table transfers replica identity full""");
    freshet.define(
        "public.accounts, public.transfers",
        "create dynamic table branches target_lag = '1 second' as "
            + BRANCHES
            + ";"
            + "create dynamic table moves target_lag = '1 second' as select count(*) as n from transfers;");
    freshet.start();
    freshet.catchUp();
    // On two cores the common pool has one thread, which waiting for a process needs too.
    CompletableFuture<Void> load =
        CompletableFuture.runAsync(this::trade, task -> new Thread(task, "trading").start());
    try {
      killUntilWorkIsInterrupted();
      watchUntil(transfersInPostgres() + 100);
    } finally {
      trading.set(false);
      load.join();
    }

    freshet.catchUp();
    assertThat(visibleTransfers()).isEqualTo(transfersInPostgres());
    assertThat(freshet.rows("select * from branches"))
        .containsExactlyInAnyOrderElementsOf(database.rows(BRANCHES));
  }

  /** A kill counts if Postgres had sent the process more than the warehouse holds afterwards. */
  private void killUntilWorkIsInterrupted() throws Exception {

    for (int attempt = 0; attempt < 5; attempt++) {
      watchUntil(transfersInPostgres() + 100);
      long read = transfersInPostgres();
      String position = database.rows("select pg_current_wal_lsn()").get(0);
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(1))
          .until(() -> hasBeenSent(position));
      freshet.kill();
      long survived = visibleTransfers();
      freshet.start();
      if (survived < read) {
        return;
      }
    }
    throw new AssertionError("No kill found work under way");
  }

  private boolean hasBeenSent(String position) throws SQLException {
    return !database
        .rows(
            "select 1 from pg_stat_replication join pg_stat_activity using (pid) where datname = current_database() and sent_lsn >= '"
                + position
                + "'")
        .isEmpty();
  }

  private void watchUntil(long transfers) {
    await().atMost(PATIENCE).pollInSameThread().until(() -> visibleTransfers() >= transfers);
  }

  /** Every read also checks that no transfer shows by half. */
  private long visibleTransfers() {
    String totals = freshet.rows(TOTALS).get(0);
    assertThat(totals).startsWith("1000,1000,");
    return Long.parseLong(totals.substring("1000,1000,".length()));
  }

  private long transfersInPostgres() throws SQLException {
    return Long.parseLong(database.rows("select count(*) from transfers").get(0));
  }

  private void trade() {
    Random random = new Random(1);
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      while (trading.get()) {
        statement.execute(Transfers.one(random, 0.004));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
