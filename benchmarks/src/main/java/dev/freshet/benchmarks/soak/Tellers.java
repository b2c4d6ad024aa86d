package dev.freshet.benchmarks.soak;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Concurrent writers who move money between accounts. No transaction changes an account twice. */
final class Tellers implements AutoCloseable {
  private static final int TELLERS = 3;
  private static final Duration PAUSE = Duration.ofMillis(100);

  private final Bank bank;
  private final List<CompletableFuture<Void>> tellers;
  private volatile boolean going = true;

  Tellers(Bank bank, long seed) {
    this.bank = bank;
    tellers =
        IntStream.range(0, TELLERS)
            .mapToObj(
                teller ->
                    CompletableFuture.runAsync(
                        () -> work(new Random(seed * 31 + teller)),
                        task -> new Thread(task, "teller").start()))
            .toList();
  }

  private void work(Random random) {
    while (going) {
      try (Connection connection = bank.server.connect();
          Statement statement = connection.createStatement()) {
        while (going) {
          statement.execute(transaction(random));
          LockSupport.parkNanos(PAUSE.toNanos());
        }
      } catch (SQLException restartOrDeadlock) {
        // The audit fails if entries stop coming, so a lasting failure does not go unseen.
        LockSupport.parkNanos(PAUSE.toNanos());
      }
    }
  }

  private static String transaction(Random random) {
    int kind = random.nextInt(1000);
    if (kind < 10) {
      return "update branches set region = %d where id = %d"
          .formatted(random.nextInt(4), random.nextInt(Bank.BRANCHES));
    }
    if (kind < 12) {
      return everyAccountPaysItsNeighbour();
    }
    int from = random.nextInt(Bank.ACCOUNTS);
    int to = (from + 1 + random.nextInt(Bank.ACCOUNTS - 1)) % Bank.ACCOUNTS;
    return """
        begin;
        update accounts set balance = balance - %3$d, version = version + 1 where id = %1$d;
        insert into entries (account, amount) values (%1$d, -%3$d);
        select pg_sleep(0.02);
        update accounts set balance = balance + %3$d, version = version + 1, branch = %4$d where id = %2$d;
        insert into entries (account, amount) values (%2$d, %3$d);
        %5$s"""
        .formatted(
            from,
            to,
            1 + random.nextInt(9),
            random.nextInt(Bank.BRANCHES),
            kind < 60 ? "rollback" : "commit");
  }

  private static String everyAccountPaysItsNeighbour() {
    return """
        begin;
        lock table accounts;
        update accounts set balance = balance + id % 2 * 2 - 1, version = version + 1;
        insert into entries (account, amount) select id, id % 2 * 2 - 1 from accounts;
        commit""";
  }

  @Override
  public void close() {
    going = false;
    tellers.forEach(CompletableFuture::join);
  }
}
