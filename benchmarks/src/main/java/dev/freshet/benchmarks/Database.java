package dev.freshet.benchmarks;

import dev.freshet.embedded.EmbeddedPostgres;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A Postgres server for one benchmark. */
final class Database implements AutoCloseable {
  private final EmbeddedPostgres server;
  private final Connection connection;

  Database(Path folder) throws SQLException {
    server =
        EmbeddedPostgres.start(
            folder.resolve("postgres"),
            Map.of(
                "wal_sender_timeout",
                "0",
                "max_wal_size",
                "8GB",
                "autovacuum",
                "off",
                "shared_buffers",
                "256MB"));
    connection = server.connect();
  }

  EmbeddedPostgres server() {
    return server;
  }

  void run(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** The numbers of a query's one row. */
  List<BigDecimal> numbers(String query) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(query)) {
      List<BigDecimal> numbers = new ArrayList<>();
      for (boolean found = row.next();
          found && numbers.size() < row.getMetaData().getColumnCount(); ) {
        numbers.add(row.getBigDecimal(numbers.size() + 1).stripTrailingZeros());
      }
      return numbers;
    }
  }

  /**
   * Runs SQL while the one process that sends the log is frozen. So its reader, which stays
   * connected, meets all the changes as a backlog, and no start-up falls into a timing.
   */
  void buildBacklog(String sql) throws Exception {
    long sender = numbers("select pid from pg_stat_replication").get(0).longValueExact();
    Signal.STOP.sendTo(sender);
    try {
      run(sql);
    } finally {
      Signal.CONT.sendTo(sender);
    }
  }

  /** The statement that makes some of its tables a pipeline's source. */
  String source(String tables, String options) {
    return "create source db type = postgres url = '%s' tables = (%s) %s;\n"
        .formatted(server.url(), tables, options);
  }

  @Override
  public void close() throws SQLException {
    try (server) {
      connection.close();
    }
  }
}
