package dev.freshet.connectors.source;

import dev.freshet.schemas.row.Row;

/**
 * A row of {@code freshet_errors}, for something that a source could not read.
 *
 * @param rowData empty if there is none to show
 */
public record ErrorRow(String table, String message, String rowData) {
  public Row row() {
    return Row.of(table, message, rowData.isEmpty() ? null : rowData);
  }
}
