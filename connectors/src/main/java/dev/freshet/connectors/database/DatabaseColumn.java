package dev.freshet.connectors.database;

import java.util.Optional;

/** A column as a database's catalog describes it. */
public interface DatabaseColumn {
  int number();

  String name();

  ColumnType type();

  /** The type as the database spells it. */
  String typeName();

  /** All that decides how its values are stored. */
  default String definition() {
    return typeName();
  }

  Optional<String> comment();
}
