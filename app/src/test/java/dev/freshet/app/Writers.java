package dev.freshet.app;

import java.sql.Connection;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** Commits transactions to a database until it is closed. */
final class Writers implements AutoCloseable {
  private final AtomicLong commits = new AtomicLong();
  private final CompletableFuture<Void> done;
  private volatile boolean closed;

  /** In the transaction's SQL, {@code $n} stands for its number. */
  Writers(Callable<Connection> database, String transaction) {
    done =
        CompletableFuture.runAsync(
            () -> write(database, transaction), task -> new Thread(task).start());
  }

  long commits() {
    return commits.get();
  }

  private void write(Callable<Connection> database, String transaction) {
    try (Connection connection = database.call()) {
      while (!closed) {
        connection
            .createStatement()
            .execute("begin; " + transaction.replace("$n", commits.toString()) + "; commit");
        commits.incrementAndGet();
      }
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    closed = true;
    done.join();
  }
}
