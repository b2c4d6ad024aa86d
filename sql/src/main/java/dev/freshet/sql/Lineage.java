package dev.freshet.sql;

import dev.freshet.schemas.plan.Expr;
import dev.freshet.schemas.plan.Node;
import dev.freshet.schemas.plan.QualifiedName;
import dev.freshet.schemas.plan.Table;
import java.util.List;
import java.util.Optional;

/** Finds the stored column that a query passes on unchanged. */
final class Lineage {
  /** A column, by its id, of a table that the change log feeds. */
  record Root(QualifiedName table, int column) {}

  private final List<Table> tables;

  Lineage(List<Table> tables) {
    this.tables = tables;
  }

  Optional<Table> table(int id) {
    return tables.stream().filter(table -> table.id() == id).findFirst();
  }

  /** Empty for a column that is computed. */
  Optional<Root> rootOf(Table table, int column) {
    return table.query() instanceof Node.Sequence
        ? Optional.of(new Root(table.name(), table.columns().get(column).id()))
        : rootOf(table.query(), column);
  }

  private Optional<Root> rootOf(Node node, int column) {
    if (node instanceof Node.Scan scan) {
      return rootIn(scan.table(), column);
    } else if (node instanceof Node.Identified scan) {
      return rootIn(scan.table(), column);
    } else if (node instanceof Node.History history) {
      return rootIn(history.table(), column);
    } else if (node instanceof Node.Project project) {
      return project.expressions().get(column) instanceof Expr.ColumnRef ref
          ? rootOf(project.input(), ref.index())
          : Optional.empty();
    } else if (node instanceof Node.Aggregate aggregate) {
      return column < aggregate.group().size()
          ? rootOf(aggregate.input(), aggregate.group().get(column))
          : Optional.empty();
    } else if (node instanceof Node.Join join) {
      int left = join.left().types().size();
      return column < left ? rootOf(join.left(), column) : rootOf(join.right(), column - left);
    } else if (node instanceof Node.Union union) {
      return rootOf(union.inputs().get(0), column);
    }
    return node instanceof Node.Unary unary && column < unary.input().types().size()
        ? rootOf(unary.input(), column)
        : Optional.empty();
  }

  private Optional<Root> rootIn(int id, int column) {
    return table(id)
        .filter(table -> column < table.columns().size())
        .flatMap(table -> rootOf(table, column));
  }
}
