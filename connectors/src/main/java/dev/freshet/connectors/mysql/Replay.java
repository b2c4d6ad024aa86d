package dev.freshet.connectors.mysql;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.freshet.connectors.database.Trace;
import dev.freshet.connectors.mysql.Layout.Entry;
import dev.freshet.connectors.mysql.MySqlTable.MySqlColumn;
import dev.freshet.schemas.plan.Shape;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** Runs a stretch of the log's DDL over a table's shape, and passes the rows by. */
final class Replay implements BinlogStream.Listener {
  private final Shape before;
  private final boolean ignoresCase;
  private final Position position;
  private final Position end;
  private final Map<Integer, List<ColumnDefinition>> definitions = new HashMap<>();
  private Layout layout;
  private boolean understood = true;
  private boolean awaitsCommit;

  Replay(MySqlName table, Shape before, boolean ignoresCase, Position from, Position end) {
    this.before = before;
    this.ignoresCase = ignoresCase;
    this.position = from.copy();
    this.end = end;
    layout = Layout.of(table, before);
  }

  @Override
  public boolean accept(EventType type, Cursor event) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new CancellationException();
    }
    boolean ends = type == EventType.XID || type == EventType.XA_PREPARE;
    if (type == EventType.GTID || type == EventType.GTID_TAGGED) {
      position.add(Start.read(type, event).id());
      awaitsCommit = false;
    } else if (type == EventType.QUERY) {
      Query query = Query.read(event);
      String sql = query.sql();
      awaitsCommit |= sql.equals("BEGIN") || sql.startsWith("XA START");
      ends = !awaitsCommit || sql.equals("COMMIT") || sql.equals("ROLLBACK");
      take(query);
    }
    return !(ends && position.includes(end));
  }

  void take(Query query) {
    Ddl.Effect effect = new Ddl(query, layout, ignoresCase).effectOf(Words.of(query));
    if (effect instanceof Ddl.Altered altered) {
      layout = altered.layout();
      understood &= altered.understood();
      altered
          .definitions()
          .forEach((id, it) -> definitions.computeIfAbsent(id, none -> new ArrayList<>()).add(it));
    }
    understood &= !(effect instanceof Ddl.Stale);
  }

  /**
   * Where the columns that the table has at the end come from.
   *
   * @param matters whether a column, by its id and name, is captured
   * @param earlier the trail of DDL that lies before this stretch and has not been read either
   */
  Trace trace(
      MySqlTable table, BiPredicate<Integer, String> matters, Optional<Shape.Trail> earlier) {
    boolean agrees =
        names(layout.columns().stream().map(Entry::name))
            .equals(names(table.columns().stream().map(MySqlColumn::name)));
    boolean settled = agrees && understood && earlier.map(Shape.Trail::settled).orElse(true);
    Map<String, Integer> ids = new HashMap<>();
    Map<String, String> initial = new HashMap<>();
    for (MySqlColumn column : table.columns()) {
      Entry entry = layout.column(column.name()).orElse(null);
      if (entry == null) {
        continue;
      }
      ids.put(column.name(), entry.id());
      List<ColumnDefinition> defined = definitions.getOrDefault(entry.id(), List.of());
      Optional<MySqlType> was =
          before.field(entry.id()).map(it -> MySqlType.ofDefinition(it.type()));
      // The type that a column had between two definitions is not known.
      boolean known = defined.size() == 1;
      if (defined.isEmpty()) {
        known = was.equals(Optional.of(column.type()));
      } else if (was.isPresent()) {
        known &= earlier.isEmpty() && defined.get(0).keepsValues(was.get(), column.type());
      } else {
        ColumnDefinition.Initial value = defined.get(0).initial(column.type());
        known &= !(value instanceof ColumnDefinition.Unknown);
        if (value instanceof ColumnDefinition.Text text) {
          initial.put(column.name(), text.text());
        }
      }
      settled &= known || !matters.test(entry.id(), column.name());
    }
    Shape.Trail trail = new Shape.Trail(end.toStored(), settled);
    return new Trace("", ids, layout.lastId(), initial, agrees, Optional.of(trail));
  }

  private static List<String> names(Stream<String> names) {
    return names.map(name -> name.toLowerCase(Locale.ROOT)).toList();
  }
}
