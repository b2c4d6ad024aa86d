package dev.freshet.topology.worker;

import dev.freshet.schemas.plan.Column;
import dev.freshet.schemas.plan.Expr;
import dev.freshet.schemas.plan.Node;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.plan.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The names that an operator's columns had in the tables that they come from, for error rows. */
final class ColumnNames {
  private ColumnNames() {}

  /** A computed column's name is empty, and the list may stop short of the last columns. */
  static List<String> of(Node node, Plan plan) {
    if (node instanceof Node.Scan scan) {
      return of(plan.table(scan.table()).orElseThrow());
    } else if (node instanceof Node.Identified scan) {
      return of(plan.table(scan.table()).orElseThrow());
    } else if (node instanceof Node.Project project) {
      List<String> input = of(project.input(), plan);
      return project.expressions().stream()
          .map(each -> each instanceof Expr.ColumnRef column ? nameAt(input, column.index()) : "")
          .toList();
    } else if (node instanceof Node.Aggregate aggregate) {
      List<String> input = of(aggregate.input(), plan);
      return aggregate.group().stream().map(column -> nameAt(input, column)).toList();
    } else if (node instanceof Node.Join join) {
      return ofPairs(join, plan).subList(0, join.types().size());
    }
    return node.inputs().isEmpty() ? List.of() : of(node.inputs().get(0), plan);
  }

  static List<String> ofPairs(Node.Join join, Plan plan) {
    List<String> names = new ArrayList<>();
    for (Node side : join.inputs()) {
      List<String> own = of(side, plan);
      IntStream.range(0, side.types().size()).forEach(column -> names.add(nameAt(own, column)));
    }
    return names;
  }

  static List<String> of(Table table) {
    return table.columns().stream().map(Column::name).toList();
  }

  private static String nameAt(List<String> names, int column) {
    return column < names.size() ? names.get(column) : "";
  }
}
