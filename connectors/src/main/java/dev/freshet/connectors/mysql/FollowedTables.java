package dev.freshet.connectors.mysql;

import dev.freshet.connectors.database.RowEncoder;
import dev.freshet.connectors.database.Shapes;
import dev.freshet.connectors.source.SchemaChangedException;
import dev.freshet.schemas.plan.Shape;
import dev.freshet.schemas.plan.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;

/** The tables that are read from the log, with their layouts as of the event being read. */
final class FollowedTables {
  /** The server gives a table a new id whenever it opens it again. */
  private static final int MOST_MAPS = 4_096;

  private final Map<Integer, Table> tables = new LinkedHashMap<>();
  private final Map<Table, Layout> layouts;
  private final BiFunction<Table, MySqlTable, RowEncoder> encoders;
  private final Charsets charsets;
  private final boolean ignoresCase;
  private final Map<Long, Mapping> mappings = new HashMap<>();

  /** Every statement repeats its tables' maps, so one that is unchanged is not read again. */
  private static final class Mapping {
    final byte[] map;
    final List<RowDecoder> decoders = new ArrayList<>();

    Mapping(byte[] map) {
      this.map = map;
    }
  }

  FollowedTables(
      Map<Table, Layout> layouts,
      BiFunction<Table, MySqlTable, RowEncoder> encoders,
      Charsets charsets,
      boolean ignoresCase) {
    this.layouts = new LinkedHashMap<>(layouts);
    this.encoders = encoders;
    this.charsets = charsets;
    this.ignoresCase = ignoresCase;
    layouts.keySet().forEach(table -> tables.put(table.id(), table));
  }

  Map<Integer, Table> byId() {
    return tables;
  }

  void betweenTransactions() {
    if (mappings.size() > MOST_MAPS) {
      mappings.clear();
    }
  }

  /** Takes a table map event, which gives a table an id for the row events that follow. */
  void map(Cursor event) {
    long id = event.readLong(6);
    Mapping known = mappings.get(id);
    if (known != null && event.restEquals(known.map)) {
      return;
    }
    Mapping mapping = new Mapping(event.rest());
    event.skip(2);
    MySqlName name = new MySqlName(name(event), name(event));
    List<Cell> cells = null;
    for (Map.Entry<Table, Layout> entry : layouts.entrySet()) {
      MySqlName ours = MySqlName.of(entry.getKey());
      if (ignoresCase ? ours.inLowerCase().equals(name.inLowerCase()) : ours.equals(name)) {
        cells = cells == null ? Cell.readAll(event) : cells;
        MySqlTable source = entry.getValue().toTable(Shapes.of(entry.getKey()));
        mapping.decoders.add(
            new RowDecoder(source, encoders.apply(entry.getKey(), source), cells, charsets));
      }
    }
    mappings.put(id, mapping);
  }

  private static String name(Cursor event) {
    String name = event.text(event.readInt(1));
    event.skip(1);
    return name;
  }

  /** Empty for a table that is not ours. One table may feed several, under aliases. */
  List<RowDecoder> decoders(long id) {
    return Objects.requireNonNull(
            mappings.get(id), "The log has rows of a table that it has not named")
        .decoders;
  }

  /**
   * Follows a statement.
   *
   * @throws SchemaChangedException if it alters columns, and the plan was made before it
   * @throws StaleTablesException if it does something to rows that the log does not tell
   */
  void apply(Query query, Words words, Transaction transaction) {
    Map<Table, Ddl.Effect> effects = new LinkedHashMap<>();
    Map<Table, String> stale = new LinkedHashMap<>();
    layouts.forEach(
        (table, layout) -> {
          Ddl.Effect effect = new Ddl(query, layout, ignoresCase).effectOf(words.copy());
          if (effect instanceof Ddl.Stale why) {
            stale.put(table, why.reason());
          } else if (effect instanceof Ddl.Altered && !trailOver(transaction, table).settled()) {
            stale.put(table, "it was altered, and the log does not tell what that did to its rows");
          }
          effects.put(table, effect);
        });
    if (!stale.isEmpty()) {
      throw new StaleTablesException(stale.keySet(), stale.values().iterator().next());
    }
    effects.forEach(
        (table, effect) -> {
          if (effect instanceof Ddl.Truncated) {
            transaction.log().truncate(table);
          } else if (effect instanceof Ddl.Altered altered) {
            Layout layout = altered.layout().typedBy(Shapes.of(table));
            layout.keep(transaction.log(), table);
            layouts.put(table, layout);
            mappings.clear();
          }
        });
  }

  private static Shape.Trail trailOver(Transaction transaction, Table table) {
    return Shapes.of(table)
        .trail()
        .filter(trail -> transaction.isBefore(Position.of(trail)))
        .orElseThrow(() -> new SchemaChangedException(table, MySqlName.of(table)));
  }
}
