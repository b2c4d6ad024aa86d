package dev.freshet.sql.algebra;

import dev.freshet.schemas.plan.Expr;
import dev.freshet.schemas.plan.Node;
import dev.freshet.schemas.plan.Node.Join;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Builds a join, with its keys in the order that spares an exchange if one does. */
final class JoinBuilder {
  private JoinBuilder() {}

  static Placed build(Rel.Join join, Set<Integer> wanted, NodeBuilder builder) {
    Expr condition = Conditions.all(join.conditions());
    Set<Integer> read = Exprs.columns(condition);
    Placed left =
        builder.exactly(
            join.left(),
            Columns.union(Columns.union(wanted, read), columns(join.keys(), Join.Key::left)));
    Placed right =
        builder.exactly(
            join.right(),
            Columns.union(
                Columns.union(join.givesRight() ? wanted : Set.of(), read),
                columns(join.keys(), Join.Key::right)));
    List<Join.Key> keys =
        inPlacedOrder(join.keys(), left, Join.Key::left)
            .or(() -> inPlacedOrder(join.keys(), right, Join.Key::right))
            .orElse(join.keys());
    Optional<ColumnKey> leftStays =
        left.placement().filter(key -> key.is(columns(keys, Join.Key::left)));
    Optional<ColumnKey> rightStays =
        right.placement().filter(key -> key.is(columns(keys, Join.Key::right)));
    List<Expr.ColumnRef> both = Columns.concat(left.layout(), right.layout());
    Node node =
        new Join(
            join.kind(),
            left.node(),
            right.node(),
            keys.stream()
                .map(
                    key ->
                        new Join.Key(
                            left.position(key.left()), right.position(key.right()), key.nullSafe()))
                .toList(),
            join.conditions().isEmpty()
                ? Optional.empty()
                : Optional.of(Placed.positional(condition, both)),
            leftStays.isEmpty(),
            rightStays.isEmpty(),
            List.of());
    return new Placed(
        node,
        join.givesRight() ? both : left.layout(),
        placement(join.kind(), keys, leftStays, rightStays));
  }

  private static List<Integer> columns(List<Join.Key> keys, Function<Join.Key, Integer> side) {
    return keys.stream().map(side).toList();
  }

  private static Optional<List<Join.Key>> inPlacedOrder(
      List<Join.Key> keys, Placed input, Function<Join.Key, Integer> side) {
    List<Join.Key> rest = new ArrayList<>(keys);
    List<Join.Key> ordered = new ArrayList<>();
    for (Set<Integer> part : input.placement().map(ColumnKey::parts).orElse(List.of())) {
      Optional<Join.Key> match =
          rest.stream().filter(key -> part.contains(side.apply(key))).findFirst();
      if (match.isEmpty()) {
        return Optional.empty();
      }
      rest.remove(match.get());
      ordered.add(match.get());
    }
    return rest.isEmpty() ? Optional.of(ordered) : Optional.empty();
  }

  /** The columns of a side that can be padded with NULLs say nothing of where a row is. */
  private static Optional<ColumnKey> placement(
      Join.Kind kind,
      List<Join.Key> keys,
      Optional<ColumnKey> leftStays,
      Optional<ColumnKey> rightStays) {
    ColumnKey left = leftStays.orElse(ColumnKey.of(columns(keys, Join.Key::left)));
    ColumnKey right = rightStays.orElse(ColumnKey.of(columns(keys, Join.Key::right)));
    return switch (kind) {
      case LEFT, SEMI, ANTI -> Optional.of(left);
      case RIGHT -> Optional.of(right);
      case FULL -> keys.isEmpty() ? Optional.of(left) : Optional.empty();
      case INNER ->
          Optional.of(
              new ColumnKey(
                  IntStream.range(0, keys.size())
                      .mapToObj(i -> Columns.union(left.parts().get(i), right.parts().get(i)))
                      .toList()));
    };
  }
}
