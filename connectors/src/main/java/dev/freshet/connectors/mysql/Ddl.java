package dev.freshet.connectors.mysql;

import java.util.List;
import java.util.Map;

/**
 * What a logged statement does to one table. It knows the statements that can change a table, and
 * of those follows only what is certain to leave the captured values alone. Any other makes the
 * table stale, so what it does not understand costs a snapshot and never a wrong row.
 */
final class Ddl {
  private static final Effect NOTHING = new Nothing();

  private final Query query;
  private final MySqlName table;
  private final boolean ignoresCase;
  private final Layout layout;

  /** The outcome. */
  sealed interface Effect {}

  record Nothing() implements Effect {}

  record Truncated() implements Effect {}

  /**
   * Columns have come, gone or changed.
   *
   * @param definitions by id, of those that were added or redefined
   * @param understood false if the statement has done something else too
   */
  record Altered(Layout layout, Map<Integer, ColumnDefinition> definitions, boolean understood)
      implements Effect {}

  /** The reason finishes "Reading the table again, since". */
  record Stale(String reason) implements Effect {}

  Ddl(Query query, Layout layout, boolean ignoresCase) {
    this.query = query;
    this.layout = layout;
    this.ignoresCase = ignoresCase;
    table = new MySqlName(layout.schema(), layout.table());
  }

  Effect effectOf(Words words) {
    if (words.acceptAny("INSERT", "UPDATE", "DELETE", "REPLACE", "LOAD", "WITH", "SELECT", "DO")) {
      // Through triggers and views, it may have changed any table.
      return new Stale("a session wrote with a binlog_format other than ROW");
    }
    if (!query.readable() && !Query.isAscii(table.toString())) {
      return new Stale("a statement that is not in UTF-8 may have named it");
    }
    if (words.accept("TRUNCATE")) {
      words.accept("TABLE");
      return namesTable(words) ? new Truncated() : NOTHING;
    } else if (words.accept("ALTER", "TABLE")) {
      return namesTable(words)
          ? altered(words.clauses())
          : staleIf(
              words.skipPast("WITH", "TABLE") && namesTable(words),
              "it was exchanged with a partition");
    } else if (words.accept("RENAME") && words.acceptAny("TABLE", "TABLES")) {
      return staleIf(words.clauses().stream().anyMatch(this::namesTable), "it was renamed");
    }
    return words.accept("DROP") ? dropped(words) : NOTHING;
  }

  private Effect dropped(Words words) {
    if (words.acceptAny("TABLE", "TABLES")) {
      words.accept("IF", "EXISTS");
      return staleIf(words.clauses().stream().anyMatch(this::namesTable), "it was dropped");
    } else if (words.acceptAny("DATABASE", "SCHEMA")) {
      words.accept("IF", "EXISTS");
      return staleIf(
          isTable(new MySqlName(words.name(), table.table())), "its database was dropped");
    }
    return staleIf(
        words.accept("INDEX") && isPrimary(words.name()) && words.accept("ON") && namesTable(words),
        "its primary key was dropped");
  }

  private Effect altered(List<Words> clauses) {
    Alteration alteration = new Alteration(query, layout);
    clauses.stream().filter(clause -> !leavesColumnsAlone(clause.copy())).forEach(alteration::take);
    return alteration.effect();
  }

  private static boolean leavesColumnsAlone(Words clause) {
    Words engine = clause.copy();
    if (engine.skipPast("ENGINE")) {
      engine.accept("=");
      return engine.name().equalsIgnoreCase("InnoDB") && clause.accept("ENGINE");
    } else if (clause.accept("ADD")) {
      return clause.acceptAny(
              "INDEX",
              "KEY",
              "UNIQUE",
              "FULLTEXT",
              "SPATIAL",
              "CONSTRAINT",
              "FOREIGN",
              "CHECK",
              "PARTITION")
          && !clause.has("PRIMARY")
          && !clause.has("CASCADE")
          && !clause.has("SET", "NULL");
    } else if (clause.accept("DROP")) {
      return clause.acceptAny("INDEX", "KEY", "FOREIGN", "CHECK", "CONSTRAINT")
          && !isPrimary(clause.name());
    } else if (clause.accept("RENAME")) {
      return clause.acceptAny("INDEX", "KEY");
    }
    return clause.acceptAny(
        "ALTER",
        "ALGORITHM",
        "LOCK",
        "FORCE",
        "COMMENT",
        "AUTO_INCREMENT",
        "ROW_FORMAT",
        "ENABLE",
        "DISABLE",
        "ANALYZE",
        "OPTIMIZE",
        "REORGANIZE",
        "STATS_PERSISTENT",
        "STATS_AUTO_RECALC",
        "STATS_SAMPLE_PAGES");
  }

  private static boolean isPrimary(String index) {
    return index.equalsIgnoreCase("PRIMARY");
  }

  private boolean namesTable(Words words) {
    return isTable(words.table(query.schema()));
  }

  private boolean isTable(MySqlName name) {
    return ignoresCase ? name.inLowerCase().equals(table.inLowerCase()) : name.equals(table);
  }

  private static Effect staleIf(boolean stale, String reason) {
    return stale ? new Stale(reason) : NOTHING;
  }
}
