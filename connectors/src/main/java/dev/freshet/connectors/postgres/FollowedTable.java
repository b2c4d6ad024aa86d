package dev.freshet.connectors.postgres;

import dev.freshet.connectors.database.RowEncoder;
import dev.freshet.connectors.postgres.Drift.Match;
import dev.freshet.connectors.postgres.PgTable.PgColumn;
import dev.freshet.connectors.source.SourceLog;
import dev.freshet.schemas.plan.Table;
import java.util.List;
import java.util.Set;

/** A table that is read from the log, with its columns as of the message being read. */
final class FollowedTable {
  private final Match match;
  private final RowEncoder encoder;
  private final LoggedColumns today;
  private LoggedColumns logged;
  private LoggedColumns stored;

  FollowedTable(Match match, LoggedColumns logged) {
    this.match = match;
    this.logged = logged;
    encoder = match.encoder();
    today = LoggedColumns.of(match.source());
    stored = logged;
  }

  Table table() {
    return match.table();
  }

  /** By its oid, since it may have had another name then. */
  boolean is(long oid) {
    return match.source().oid() == oid;
  }

  boolean isBehind() {
    return !logged.equals(today);
  }

  /** The log has been read past the time at which the catalog was. */
  void caughtUp() {
    logged = today;
  }

  /** For the rows that follow, which have these columns. */
  Relation relation(List<String> columns, SourceLog log) {
    List<Integer> captured = match.columns().stream().map(PgColumn::number).toList();
    List<Integer> numbers =
        logged
            .number(columns, today, Set.copyOf(captured))
            .orElseThrow(
                () ->
                    new StaleTableException(
                        table(), "the log does not tell which of its columns some rows have"));
    logged = logged.after(columns, numbers, today);
    return new Relation(encoder, captured.stream().mapToInt(numbers::indexOf).toArray(), log);
  }

  /** Call it only where the position moves too: a repeat must find the columns as they were. */
  void save(SourceLog log) {
    // It is asked at every commit, so it compares no maps.
    @SuppressWarnings("ReferenceEquality")
    boolean changed = logged != stored;
    if (changed && !logged.equals(stored)) {
      Notes.keep(log, table(), logged);
    }
    stored = logged;
  }
}
