package dev.freshet.embedded;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/**
 * A Postgres server on loopback that is ready for logical replication, and asks for no password.
 */
public interface PostgresServer extends AutoCloseable {
  String SUPERUSER = "postgres";

  int port();

  /** The address of the database {@code postgres}, as a source's {@code URL} option takes it. */
  default String url() {
    return url("postgres");
  }

  default String url(String database) {
    return "postgresql://%s@%s:%d/%s".formatted(SUPERUSER, Loopback.HOST, port(), database);
  }

  /** A superuser's connection to the database {@code postgres}. */
  default Connection connect() throws SQLException {
    return connect("postgres");
  }

  default Connection connect(String database) throws SQLException {
    String url = "jdbc:postgresql://%s:%d/%s".formatted(Loopback.HOST, port(), database);
    return DriverManager.getConnection(url, SUPERUSER, "");
  }

  /** Stops the server at once, as a crash would. Committed transactions are kept. */
  void stop();

  /** Stops the server if it runs, and starts it on the same data and port. */
  void restart();

  @Override
  void close();
}
