package dev.freshet.sql.algebra;

import dev.freshet.schemas.plan.Expr;
import dev.freshet.schemas.plan.Node;
import dev.freshet.schemas.type.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Copies of finished operators with other inputs. */
public final class NodeInputs {
  private NodeInputs() {}

  /** The inputs must give the same columns as those that they replace. */
  public static Node replace(Node node, UnaryOperator<Node> change) {
    if (node instanceof Node.Union union) {
      return new Node.Union(union.inputs().stream().map(change).toList());
    } else if (node instanceof Node.Join join) {
      return join(join, change.apply(join.left()), change.apply(join.right()), join.condition());
    } else if (node instanceof Node.Filter filter) {
      return new Node.Filter(change.apply(filter.input()), filter.condition());
    } else if (node instanceof Node.Project project) {
      return new Node.Project(change.apply(project.input()), project.expressions());
    } else if (node instanceof Node.Flatten flatten) {
      return flatten(flatten, change.apply(flatten.input()), flatten.value());
    } else if (node instanceof Node.Aggregate old) {
      return new Node.Aggregate(
          change.apply(old.input()), old.group(), old.calls(), old.exchange());
    } else if (node instanceof Node.Window old) {
      return new Node.Window(
          change.apply(old.input()), old.partition(), old.order(), old.calls(), old.exchange());
    } else if (node instanceof Node.Rank old) {
      return new Node.Rank(
          change.apply(old.input()),
          old.partition(),
          old.order(),
          old.kind(),
          old.skip(),
          old.last(),
          old.withRank(),
          old.exchange());
    } else if (node instanceof Node.Expire old) {
      return new Node.Expire(
          change.apply(old.input()), old.column(), old.comparison(), old.bound());
    } else if (node.inputs().isEmpty() || node instanceof Node.Written) {
      return node;
    }
    throw new IllegalArgumentException("No query is planned with " + node.getClass());
  }

  /** The copy sums nothing, since its columns and its readers may be others. */
  public static Node.Join join(Node.Join old, Node left, Node right, Optional<Expr> condition) {
    return new Node.Join(
        old.kind(),
        left,
        right,
        old.keys(),
        condition,
        old.exchangeLeft(),
        old.exchangeRight(),
        List.of());
  }

  public static Node.Flatten flatten(Node.Flatten old, Node input, Expr value) {
    return new Node.Flatten(input, value, old.outer(), old.recursive(), old.mode());
  }

  /** An operator's columns, but for {@code count} of them from {@code start}. */
  public static List<Expr> columnsWithout(Node node, int start, int count) {
    List<DataType> types = node.types();
    return IntStream.range(0, types.size())
        .filter(i -> i < start || i >= start + count)
        .<Expr>mapToObj(i -> new Expr.ColumnRef(i, types.get(i)))
        .collect(Collectors.toCollection(ArrayList::new));
  }

  /** The expression over a row that has gained {@code count} columns at {@code start}. */
  public static Expr shifted(Expr expr, int start, int count) {
    return Exprs.rewrite(
        expr,
        column ->
            column.index() < start
                ? column
                : new Expr.ColumnRef(column.index() + count, column.type()));
  }
}
