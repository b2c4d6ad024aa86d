package dev.freshet.schemas.plan;

import java.util.List;
import java.util.Optional;

/**
 * The table of a source that feeds one of ours. Names are spelled as the source spells them.
 *
 * @param source the name of the CREATE SOURCE
 * @param columns one for each of our table's columns, in order
 * @param shape present if it comes from the database itself. Changing it rebuilds nothing.
 */
public record Origin(
    String source, String schema, String table, List<String> columns, Optional<Shape> shape) {
  public Origin {
    columns = List.copyOf(columns);
  }

  public Origin(String source, String schema, String table, List<String> columns) {
    this(source, schema, table, columns, Optional.empty());
  }

  public Origin withoutShape() {
    return new Origin(source, schema, table, columns);
  }

  public boolean isSameTable(Origin other) {
    return source.equals(other.source) && schema.equals(other.schema) && table.equals(other.table);
  }
}
