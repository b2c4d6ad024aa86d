package dev.freshet.schemas.plan;

import java.util.List;

/**
 * How a table takes over what its previous generation held and no query could derive: the rows of a
 * {@link Node.Sequence}, the versions of a {@link Node.History}, or the unread changes of a {@link
 * Node.Stream}. A key's columns must keep their order and their bytes.
 *
 * @param table the predecessor's id, in the previous plan
 * @param columns one for each of the new table's columns, over a row of the predecessor. The three
 *     columns that a history table or a stream adds are in neither.
 * @param founder the id of the first table in this line of successors
 * @param exact false for a source's table whose rows are known to need a snapshot all the same
 */
public record Succession(int table, List<Expr> columns, int founder, boolean exact) {
  public Succession {
    columns = List.copyOf(columns);
  }

  /** From a table that succeeded no other. */
  public Succession(int table, List<Expr> columns) {
    this(table, columns, table, true);
  }
}
