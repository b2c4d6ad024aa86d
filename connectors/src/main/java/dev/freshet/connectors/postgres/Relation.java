package dev.freshet.connectors.postgres;

import dev.freshet.connectors.database.RowEncoder;
import dev.freshet.connectors.source.SourceLog;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.row.Row;
import io.debezium.connector.postgresql.connection.ReplicationMessage;
import io.debezium.connector.postgresql.connection.ReplicationMessage.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns the logged changes of a Postgres table, in one layout, into changes of one of ours. */
final class Relation {
  private final RowEncoder encoder;
  private final Table table;
  private final SourceLog log;

  /** Where each of our columns stands in the log's tuples; negative if it was added later. */
  private final int[] places;

  private final boolean[] isKey;

  Relation(RowEncoder encoder, int[] places, SourceLog log) {
    this.encoder = encoder;
    this.places = places;
    this.log = log;
    table = encoder.table();
    isKey = new boolean[places.length];
    table.key().forEach(column -> isKey[column] = true);
  }

  void deliver(ReplicationMessage message) {
    switch (message.getOperation()) {
      case INSERT -> log.insert(table, newRow(message.getNewTupleList(), null));
      case DELETE -> log.delete(table, oldRow(message.getOldTupleList()));
      case TRUNCATE -> log.truncate(table);
      case UPDATE -> update(message.getOldTupleList(), message.getNewTupleList());
      case BEGIN, COMMIT, MESSAGE, NOOP, ORIGIN ->
          throw new IllegalArgumentException(message.getOperation() + " changes no table");
    }
  }

  /** The old tuple comes only under REPLICA IDENTITY FULL, or if the key changed or is TOASTed. */
  private void update(@Nullable List<Column> before, List<Column> after) {
    if (before != null) {
      log.replace(table, oldRow(before), newRow(after, before));
    } else if (table.key().isEmpty()) {
      throw new StaleTableException(table, "its replica identity has not always been FULL");
    } else {
      log.update(table, newRow(after, null));
    }
  }

  private Row newRow(List<Column> tuple, @Nullable List<Column> before) {
    for (int column = 0; column < places.length; column++) {
      if (places[column] < 0) {
        encoder.writeInitial(column);
        continue;
      }
      Column value = tuple.get(places[column]);
      if (!value.isToastedColumn()) {
        encoder.write(column, text(value));
        continue;
      }
      // A TOASTed value is not NULL, so a NULL in the old tuple means that it was not sent.
      String old = before == null ? null : text(before.get(places[column]));
      if (old == null) {
        encoder.writeUnchanged();
      } else {
        encoder.write(column, old);
      }
    }
    return encoder.finish();
  }

  private Row oldRow(List<Column> tuple) {
    for (int column = 0; column < places.length; column++) {
      if (!isKey[column] && !table.key().isEmpty()) {
        encoder.writeUnchanged();
      } else if (places[column] < 0) {
        encoder.writeInitial(column);
      } else {
        encoder.write(column, text(tuple.get(places[column])));
      }
    }
    return encoder.finish();
  }

  private static @Nullable String text(Column value) {
    return value.isToastedColumn() ? null : (String) value.getValue(null, true);
  }
}
