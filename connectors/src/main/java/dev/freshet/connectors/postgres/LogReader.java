package dev.freshet.connectors.postgres;

import dev.freshet.connectors.source.SourceLog;
import io.debezium.connector.postgresql.connection.ReplicationMessage;
import io.debezium.relational.TableId;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Delivers what Debezium decodes. It runs on Debezium's streaming thread. */
final class LogReader implements TapListener {
  private final SourceLog log;
  private final List<FollowedTable> tables;
  private final Watermarks watermarks;
  private final Watch watch;
  private final Optional<Snapshot> until;

  /** By the name that Debezium's messages have. One table may feed several of ours. */
  private final Map<String, List<Relation>> relations = new HashMap<>();

  private String transaction = "";
  private long commitMicros;
  private boolean begun;

  /** From this position on, rows have the columns that the catalog showed as reading began. */
  private long currentFrom = Long.MAX_VALUE;

  /**
   * Reads for some tables.
   *
   * @param until a snapshot at whose position reading ends
   */
  LogReader(
      SourceLog log,
      List<FollowedTable> tables,
      Watermarks watermarks,
      Watch watch,
      Optional<Snapshot> until) {
    this.log = log;
    this.tables = tables;
    this.watermarks = watermarks;
    this.watch = watch;
    this.until = until;
  }

  @Override
  public void opened() throws SQLException {
    watch.confirmNoGap(watermarks.position());
    if (tables.stream().anyMatch(FollowedTable::isBehind)) {
      currentFrom = watch.mark();
    }
  }

  @Override
  public void described(long oid, TableId id, List<String> columns) throws SQLException {
    List<Relation> fed = new ArrayList<>();
    for (FollowedTable table : tables) {
      if (table.is(oid)) {
        if (fed.isEmpty()) {
          watch.checkTable(table.table());
        }
        fed.add(table.relation(columns, log));
      }
    }
    relations.put(id.toDoubleQuotedString(), fed);
  }

  @Override
  public boolean accept(ReplicationMessage message, long lsn) {
    switch (message.getOperation()) {
      case BEGIN -> {
        long id = message.getTransactionId().orElseThrow();
        if (until.isPresent() && !until.get().includes((int) id)) {
          return false;
        }
        watermarks.transactionBegins();
        transaction = Long.toString(id);
        commitMicros = micros(message.getCommitTime());
      }
      case INSERT, UPDATE, DELETE, TRUNCATE -> {
        for (Relation relation : relations.getOrDefault(message.getTable(), List.of())) {
          begin();
          relation.deliver(message);
        }
      }
      case COMMIT -> commit(lsn);
      case MESSAGE, NOOP, ORIGIN -> {}
    }
    return true;
  }

  private void begin() {
    if (!begun) {
      begun = true;
      log.begin(transaction, commitMicros);
    }
  }

  private void commit(long end) {
    if (end >= currentFrom) {
      tables.forEach(FollowedTable::caughtUp);
      currentFrom = Long.MAX_VALUE;
    }
    if (begun) {
      saveColumns();
      log.commit(Lsn.toPosition(end));
    } else {
      log.advance(Lsn.toPosition(end));
      saveColumns();
    }
    begun = false;
    watermarks.transactionEnded(end, commitMicros);
  }

  private void saveColumns() {
    for (FollowedTable table : tables) {
      table.save(log);
    }
  }

  private static long micros(Instant time) {
    return ChronoUnit.MICROS.between(Instant.EPOCH, time);
  }
}
