package dev.freshet.sql;

import dev.freshet.schemas.plan.Column;
import dev.freshet.schemas.plan.Expr;
import dev.freshet.schemas.plan.Node;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.plan.Succession;
import dev.freshet.schemas.plan.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides whether a stream's unread changes can be handed on. A successor sees only what changes
 * after it starts, so its input must have the rows that the predecessor's had.
 */
final class StreamSuccessions {
  private final Plan previous;
  private final Lineage before;
  private final Lineage after;
  private final InheritedColumns columns;
  private final boolean sameSql;

  StreamSuccessions(Plan previous, List<Table> planned, InheritedColumns columns, boolean sameSql) {
    this.previous = previous;
    this.before = new Lineage(previous.tables());
    this.after = before.beside(planned);
    this.columns = columns;
    this.sameSql = sameSql;
  }

  /** Empty if the stream must start afresh. */
  Optional<Succession> between(Table old, Table next) {
    if (old.halted().isPresent()
        || !(old.query() instanceof Node.Stream from)
        || !(next.query() instanceof Node.Stream to)
        || !keepIdentities(identified(from), identified(to))) {
      return Optional.empty();
    }
    Lineage.Meaning was = before.of(from.input());
    Lineage.Meaning is = after.of(to.input());
    if (!sameSql && (was.rows() != is.rows() || rowId(was) != rowId(is))) {
      return Optional.empty();
    }
    List<Expr> values = new ArrayList<>();
    for (int place = 0; place < is.columns().size() - 1; place++) {
      Optional<Expr> value = valueOf(next.columns().get(place), is.columns().get(place), old, was);
      if (value.isEmpty()) {
        return Optional.empty();
      }
      values.add(value.get());
    }
    return Optional.of(new Succession(old.id(), values, old.founder(), true));
  }

  /** Empty if the unread changes do not tell what the column would hold. */
  private Optional<Expr> valueOf(Column column, int meaning, Table old, Lineage.Meaning was) {
    int place = was.columns().indexOf(meaning);
    Optional<Lineage.Root> added = after.rootOf(meaning).filter(this::isNew);
    if (place < 0 && added.isPresent()) {
      return Optional.of(columns.initial(added.get().table(), added.get().column(), column.type()));
    } else if (place < 0 && sameSql) {
      // Another type has brought other casts with it.
      place = old.columns().stream().map(Column::name).toList().indexOf(column.name());
    }
    return place < 0 ? Optional.empty() : InheritedColumns.converted(old, place, column.type());
  }

  private boolean isNew(Lineage.Root root) {
    return previous.table(root.table()).stream()
        .flatMap(table -> table.columns().stream())
        .noneMatch(column -> column.id() == root.column());
  }

  private static int rowId(Lineage.Meaning input) {
    return input.columns().get(input.columns().size() - 1);
  }

  private boolean keepIdentities(List<Integer> was, List<Integer> is) {
    return was.size() == is.size()
        && IntStream.range(0, is.size())
            .allMatch(i -> keepsIdentities(before.table(was.get(i)), after.table(is.get(i))));
  }

  private static boolean keepsIdentities(Table old, Table input) {
    return input.query() instanceof Node.Sequence
        ? old.founder() == input.founder()
        : InheritedColumns.keepBytes(old, old.key(), input, input.key());
  }

  private static List<Integer> identified(Node stream) {
    return stream.preorder().stream()
        .flatMap(
            node -> node instanceof Node.Identified scan ? Stream.of(scan.table()) : Stream.empty())
        .toList();
  }
}
