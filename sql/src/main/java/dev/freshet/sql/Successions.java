package dev.freshet.sql;

import dev.freshet.schemas.plan.Column;
import dev.freshet.schemas.plan.Expr;
import dev.freshet.schemas.plan.Node;
import dev.freshet.schemas.plan.Origin;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.plan.Shape;
import dev.freshet.schemas.plan.Succession;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.problem.InvalidPipelineException;
import dev.freshet.schemas.type.DataType;
import dev.freshet.schemas.type.Widening;
import dev.freshet.sql.Declarations.Declared;
import dev.freshet.sql.syntax.Wording;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Decides how a table's next generation takes over what no query could give it again. */
final class Successions {
  private static final String START_AGAIN =
      "Undo the change, or replace it by one of another name.";

  private final Plan previous;
  private final List<Table> planned;
  private final boolean sameSql;
  private final InheritedColumns inherited = new InheritedColumns();
  private final StreamSuccessions streams;

  /**
   * Compares a plan with the next.
   *
   * @param planned the next plan's tables so far; the list grows with it
   * @param sameSql whether only the sources have changed, so that nobody is there to accept a loss
   */
  Successions(Plan previous, List<Table> planned, boolean sameSql) {
    this.previous = previous;
    this.planned = planned;
    this.sameSql = sameSql;
    streams = new StreamSuccessions(previous, planned, inherited, sameSql);
  }

  void noteInitialValues(List<Column> columns, Declared declared) {
    inherited.noteInitialValues(columns, declared);
  }

  /**
   * Empty if the table starts afresh.
   *
   * @throws InvalidPipelineException if rows or versions would be lost. A deploy itself asks before
   *     it resets a stream.
   */
  Optional<Succession> between(Table old, Table next, Declared declared) {
    if (old.query() instanceof Node.History) {
      return Optional.of(ofHistory(old, next, declared));
    } else if (old.query() instanceof Node.Stream) {
      Optional<Succession> succession = streams.between(old, next);
      if (succession.isEmpty() && sameSql) {
        throw refusal(
            declared,
            "The stream %s cannot tell what has changed, since the rows that it reads have another key or other types.");
      }
      return succession;
    } else if (old.query() instanceof Node.Sequence && old.origin().isEmpty()) {
      return ofDeclared(old, next, declared);
    }
    return old.origin().isPresent() && next.origin().isPresent()
        ? ofSource(old, next)
        : Optional.empty();
  }

  /** A snapshot can always give these rows again, so nothing is refused here. */
  private Optional<Succession> ofSource(Table old, Table next) {
    if (!hasSameKey(old, old.key(), next, next.key())) {
      return Optional.empty();
    }
    List<Expr> columns = new ArrayList<>();
    for (Column column : next.columns()) {
      int place = placeOf(column, old);
      columns.add(
          place < 0
              ? inherited.initial(next.name(), column.id(), column.type())
              : InheritedColumns.converted(old, place, column.type())
                  .orElseGet(() -> Expr.Literal.of(null, column.type())));
    }
    return Optional.of(new Succession(old.id(), columns, old.founder(), isExact(old, next)));
  }

  private static boolean isExact(Table old, Table next) {
    Origin from = old.origin().orElseThrow();
    Origin to = next.origin().orElseThrow();
    Shape was = from.shape().orElse(null);
    Shape is = to.shape().orElse(null);
    if (was == null || is == null || !from.isSameTable(to)) {
      return false;
    }
    for (Column column : next.columns()) {
      int place = placeOf(column, old);
      boolean exact;
      if (place < 0) {
        exact = column.id() > was.lastId();
      } else {
        // TYPES may have rounded a value, or made an error of it.
        DataType type = old.types().get(place);
        boolean wasCast = isCast(was, column);
        exact =
            wasCast == isCast(is, column)
                && (wasCast
                    ? type.equals(column.type())
                    : Widening.keepsValues(type, column.type()));
      }
      if (!exact) {
        return false;
      }
    }
    return true;
  }

  private static boolean isCast(Shape shape, Column column) {
    return shape.field(column.id()).flatMap(Shape.Field::typedAs).isPresent();
  }

  /** A declared table may hold rows whose files or records are long gone. */
  private Optional<Succession> ofDeclared(Table old, Table next, Declared declared) {
    if (!(declared instanceof Declarations.Loaded loaded)) {
      throw refusal(
          declared,
          "%s is a declared table, and this would lose its rows. Choose another name, or drop it first.");
    } else if (loaded.declaration().statement().reloadOnChange()) {
      return Optional.empty();
    } else if (!hasSameKey(old, old.key(), next, next.key())) {
      throw emptied(declared, "its key has changed");
    } else if (!hasSameKey(old, sequenceBy(old), next, sequenceBy(next))) {
      throw emptied(declared, "its SEQUENCE BY has changed");
    }
    List<Expr> columns = new ArrayList<>();
    for (Column column : next.columns()) {
      int place = placeOf(column, old);
      String name = Wording.name(column.name());
      if (place < 0) {
        Expr.Literal value = inherited.initial(next.name(), column.id(), column.type());
        if (value.value() == null
            && loaded.declaration().table().columns().get(columns.size()).required()) {
          throw emptied(
              declared,
              "its new column %s is NOT NULL and has no constant DEFAULT".formatted(name));
        }
        columns.add(value);
      } else if (Widening.keepsValues(old.types().get(place), column.type())) {
        columns.add(InheritedColumns.converted(old, place, column.type()).orElseThrow());
      } else {
        throw emptied(
            declared,
            "its column %s is a %s, and not all of its values may fit a %s"
                .formatted(name, old.types().get(place), column.type()));
      }
    }
    return Optional.of(new Succession(old.id(), columns, old.founder(), true));
  }

  private static List<Integer> sequenceBy(Table table) {
    return ((Node.Sequence) table.query()).sequenceBy().stream().boxed().toList();
  }

  private static InvalidPipelineException emptied(Declared declared, String why) {
    return refusal(
        declared,
        "This would empty %s, because %s."
            + " To fill it again from the files and records that still exist, add ON_CHANGE = RELOAD."
            + " To keep its rows, undo the change and declare a second table.",
        why);
  }

  private Succession ofHistory(Table old, Table next, Declared declared) {
    String lost = "This would rebuild the history table %s and lose its versions, because %s. %s";
    if (!(next.query() instanceof Node.History history)) {
      throw refusal(declared, lost, "it would be another kind of table", START_AGAIN);
    }
    Table input =
        planned.stream().filter(table -> table.id() == history.table()).findFirst().orElseThrow();
    String name = Wording.name(input.name());
    if (!hasSameKey(old, old.key(), next, next.key())) {
      throw refusal(declared, lost, "the key of " + name + " has changed", START_AGAIN);
    } else if (previous
        .table(((Node.History) old.query()).table())
        .filter(recorded -> recorded.founder() != input.founder())
        .isPresent()) {
      // Only a history that is not halted still has its table in the plan.
      throw refusal(declared, lost, name + " is not the table that it has recorded", START_AGAIN);
    }
    List<Expr> columns = new ArrayList<>();
    for (Column column : input.columns()) {
      int place = placeOf(column, old);
      columns.add(
          place < 0
              ? inherited.initial(input.name(), column.id(), column.type())
              : InheritedColumns.converted(old, place, column.type())
                  .orElseThrow(
                      () ->
                          refusal(
                              declared,
                              lost,
                              noCast(old, place, column),
                              "Give it a type that holds both, such as VARCHAR, with the source's TYPES.")));
    }
    return new Succession(old.id(), columns, old.founder(), true);
  }

  private static boolean hasSameKey(Table old, List<Integer> was, Table next, List<Integer> is) {
    return InheritedColumns.keepBytes(old, was, next, is) && ids(old, was).equals(ids(next, is));
  }

  private static List<Integer> ids(Table table, List<Integer> places) {
    return places.stream().map(place -> table.columns().get(place).id()).toList();
  }

  private static int placeOf(Column column, Table old) {
    return old.columns().stream().map(Column::id).toList().indexOf(column.id());
  }

  private static String noCast(Table old, int place, Column column) {
    return "its column %s is a %s, which cannot become a %s"
        .formatted(Wording.name(column.name()), old.types().get(place), column.type());
  }

  /** The object's name is the message's first argument. */
  @SuppressWarnings("AnnotateFormatMethod")
  private static InvalidPipelineException refusal(
      Declared declared, String message, String... details) {
    Object[] arguments =
        Stream.concat(Stream.of(Wording.name(declared.name())), Stream.of(details)).toArray();
    return new InvalidPipelineException(declared.location(), message.formatted(arguments));
  }
}
