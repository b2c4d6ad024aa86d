package dev.freshet.connectors.source;

import dev.freshet.schemas.plan.Table;

/** A table is no longer as it was planned. Capture gets a new plan, and then goes on. */
public final class SchemaChangedException extends SourceUnavailableException {
  private final transient Table table;

  public SchemaChangedException(Table table, Object sourceName) {
    super("Table %s has changed, and the pipeline has yet to follow.".formatted(sourceName));
    this.table = table;
  }

  public Table table() {
    return table;
  }
}
