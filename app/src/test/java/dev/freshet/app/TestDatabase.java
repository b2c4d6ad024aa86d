package dev.freshet.app;

import dev.freshet.embedded.PostgresServer;
import dev.freshet.embedded.fixture.TestServers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;

/** A database of a test's own, in the one Postgres server that the tests share. */
final class TestDatabase {
  private static final AtomicInteger COUNT = new AtomicInteger();
  private static final PostgresServer SERVER = TestServers.postgres();

  private final String name = "test" + COUNT.incrementAndGet();

  TestDatabase() {
    try (Connection connection = SERVER.connect()) {
      connection.createStatement().execute("create database " + name);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Also a name for the test's pipeline, since slots belong to the whole server. */
  String name() {
    return name;
  }

  /** The server ignores the password, which is there to be looked for in logs. */
  String url() {
    return SERVER.url(name).replace("@", ":hunter2@");
  }

  void stopServer() {
    SERVER.stop();
  }

  void restartServer() {
    SERVER.restart();
  }

  Connection connect() throws SQLException {
    return SERVER.connect(name);
  }

  void run(String sql) throws SQLException {
    try (Connection connection = connect()) {
      connection.createStatement().execute(sql);
    }
  }

  /** Each row's values, with commas between them. */
  List<String> rows(String query) throws SQLException {
    try (Connection connection = connect();
        ResultSet result = connection.createStatement().executeQuery(query)) {
      List<String> rows = new ArrayList<>();
      while (result.next()) {
        StringJoiner row = new StringJoiner(",");
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.add(Objects.toString(result.getString(i), ""));
        }
        rows.add(row.toString());
      }
      return rows;
    }
  }

  /** The slots and publications in this database. */
  List<String> replicationObjects() throws SQLException {
    return rows(
        "select slot_name from pg_replication_slots where database = current_database()"
            + " union all select pubname from pg_publication");
  }
}
