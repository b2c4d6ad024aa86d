package dev.freshet.connectors.mysql;

import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import dev.freshet.connectors.source.SourceLog;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.row.Row;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One transaction of the log. It is begun in the {@link SourceLog} only if it concerns us. */
final class Transaction {
  private final MySqlGtid id;
  private final long commitMicros;
  private final SourceLog log;
  private final Map<Integer, Table> changed = new HashMap<>();
  private boolean begun;
  private PreparedChanges.@Nullable Builder held;

  Transaction(MySqlGtid id, long commitMicros, SourceLog log) {
    this.id = id;
    this.commitMicros = commitMicros;
    this.log = log;
  }

  /** The log, with this transaction begun in it. */
  SourceLog log() {
    if (!begun) {
      log.begin(id.toString(), commitMicros);
      begun = true;
    }
    return log;
  }

  void change(Table table, @Nullable Row before, @Nullable Row after) {
    changed.put(table.id(), table);
    if (held != null) {
      held.add(table, before, after);
    } else if (before == null) {
      log().insert(table, Objects.requireNonNull(after));
    } else if (after == null) {
      log().delete(table, before);
    } else if (!before.equals(after)) {
      log().replace(table, before, after);
    }
  }

  /** From now on changes are kept back, since the transaction may be only prepared. */
  void hold() {
    held = new PreparedChanges.Builder();
  }

  /** Ends {@link #hold}. */
  PreparedChanges release(Set<Integer> watched) {
    PreparedChanges changes = Objects.requireNonNull(held).build(watched);
    held = null;
    return changes;
  }

  /**
   * The log has the rows that a rollback undoes only if the transaction also wrote outside InnoDB.
   */
  void rolledBack() {
    if (!changed.isEmpty()) {
      throw new StaleTablesException(
          changed.values(), "the log has rows of it that were rolled back");
    }
  }

  boolean isBefore(Position position) {
    Position alone = new Position("");
    alone.add(id);
    return position.includes(alone);
  }

  void end(Bookmark bookmark) {
    bookmark.transactionEnds(id, commitMicros, begun);
  }
}
