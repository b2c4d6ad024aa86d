package dev.freshet.sql;

import dev.freshet.schemas.plan.Column;
import dev.freshet.schemas.plan.Expr;
import dev.freshet.schemas.plan.Node;
import dev.freshet.schemas.plan.Origin;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.plan.QualifiedName;
import dev.freshet.schemas.plan.Shape;
import dev.freshet.schemas.plan.Succession;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.problem.InvalidPipelineException;
import dev.freshet.schemas.source.DeclaredTable;
import dev.freshet.schemas.type.DataType;
import dev.freshet.schemas.type.Invalid;
import dev.freshet.schemas.type.Widening;
import dev.freshet.sql.Declarations.Declared;
import dev.freshet.sql.function.FunctionException;
import dev.freshet.sql.function.Functions;
import dev.freshet.sql.syntax.Wording;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Decides how a table's next generation takes over what no query could give it again. */
final class Successions {
  private static final String START_AGAIN =
      "Undo the change, or replace it by one of another name.";

  private final Plan previous;
  private final Lineage before;
  private final Lineage after;
  private final Map<QualifiedName, Map<Integer, Expr.Literal>> initialValues = new HashMap<>();

  /** The list holds the new plan's tables so far, and grows with it. */
  Successions(Plan previous, List<Table> planned) {
    this.previous = previous;
    this.before = new Lineage(previous.tables());
    this.after = new Lineage(planned);
  }

  /**
   * Empty if the table starts afresh.
   *
   * @throws InvalidPipelineException if something would be lost
   */
  Optional<Succession> between(Table old, Table next, Declared declared) {
    if (old.query() instanceof Node.History) {
      return Optional.of(ofHistory(old, next, declared));
    } else if (old.query() instanceof Node.Stream) {
      return Optional.of(ofStream(old, next, declared));
    } else if (old.query() instanceof Node.Sequence && old.origin().isEmpty()) {
      return ofDeclared(old, next, declared);
    }
    return old.origin().isPresent() && next.origin().isPresent()
        ? ofSource(old, next)
        : Optional.empty();
  }

  /** Notes what rows get in a column that they lack, for the table and those that read it. */
  void noteInitialValues(List<Column> columns, Declared declared) {
    if (declared instanceof Declarations.FromSource source) {
      initialValues.put(declared.name(), source.table().initialValues());
    } else if (declared instanceof Declarations.Loaded loaded) {
      Map<Integer, Expr.Literal> values = new HashMap<>();
      List<DeclaredTable.Field> fields = loaded.declaration().table().columns();
      for (int i = 0; i < fields.size(); i++) {
        int id = columns.get(i).id();
        constantDefault(fields.get(i)).ifPresent(value -> values.put(id, value));
      }
      initialValues.put(declared.name(), values);
    }
  }

  /** A DEFAULT that reads the clock says nothing about rows that are already there. */
  private static Optional<Expr.Literal> constantDefault(DeclaredTable.Field field) {
    return field
        .defaultValue()
        .flatMap(
            formula -> {
              Object early = formula.evaluate(new Object[] {Instant.EPOCH});
              Object late =
                  formula.evaluate(new Object[] {Instant.parse("2111-12-13T14:15:16.171819Z")});
              return early != null && early.equals(late) && !(early instanceof Invalid)
                  ? Optional.of(Expr.Literal.of(early, field.type()))
                  : Optional.empty();
            });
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
              ? initialValue(next.name(), column.id(), column.type())
              : converted(old, place, column.type())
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
        Expr.Literal value = initialValue(next.name(), column.id(), column.type());
        if (value.value() == null
            && loaded.declaration().table().columns().get(columns.size()).required()) {
          throw emptied(
              declared,
              "its new column %s is NOT NULL and has no constant DEFAULT".formatted(name));
        }
        columns.add(value);
      } else if (Widening.keepsValues(old.types().get(place), column.type())) {
        columns.add(converted(old, place, column.type()).orElseThrow());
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
    Table input = after.table(history.table()).orElseThrow();
    String name = Wording.name(input.name());
    if (!hasSameKey(old, old.key(), next, next.key())) {
      throw refusal(declared, lost, "the key of " + name + " has changed", START_AGAIN);
    } else if (!isContinuedBy(((Node.History) old.query()).table(), input)) {
      throw refusal(declared, lost, name + " is not the table that it has recorded", START_AGAIN);
    }
    List<Expr> columns = new ArrayList<>();
    for (Column column : input.columns()) {
      int place = placeOf(column, old);
      columns.add(
          place < 0
              ? initialValue(input.name(), column.id(), column.type())
              : converted(old, place, column.type())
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

  private Succession ofStream(Table old, Table next, Declared declared) {
    String lost = "This would lose the unread changes of the stream %s, because %s. " + START_AGAIN;
    if (!(next.query() instanceof Node.Stream)) {
      throw refusal(declared, lost, "it would be a stream no more");
    }
    List<Node.Identified> was = identified(old);
    List<Node.Identified> is = identified(next);
    if (was.size() != is.size()) {
      throw refusal(declared, lost, "it would read other tables");
    }
    for (int i = 0; i < is.size(); i++) {
      Table input = after.table(is.get(i).table()).orElseThrow();
      if (was.get(i).insertsOnly() != is.get(i).insertsOnly()) {
        throw refusal(declared, lost, "its APPEND_ONLY or INSERT_ONLY has changed");
      } else if (!isContinuedBy(was.get(i).table(), input)) {
        throw refusal(
            declared,
            lost,
            "%s is another table than it has read, or has another key"
                .formatted(Wording.name(input.name())));
      }
    }
    List<Expr> columns = new ArrayList<>();
    for (int i = 0; i < ownWidth(next); i++) {
      Column column = next.columns().get(i);
      Optional<Lineage.Root> root = after.rootOf(next, i);
      int place = placeInStream(old, column, root);
      if (place >= 0) {
        columns.add(
            converted(old, place, column.type())
                .orElseThrow(() -> refusal(declared, lost, noCast(old, place, column))));
      } else {
        columns.add(
            root.map(it -> initialValue(it.table(), it.column(), column.type()))
                .orElseGet(() -> Expr.Literal.of(null, column.type())));
      }
    }
    return new Succession(old.id(), columns, old.founder(), true);
  }

  /**
   * A column that is passed on unchanged is known by where it comes from, any other by its name.
   */
  private int placeInStream(Table old, Column column, Optional<Lineage.Root> root) {
    int named = -1;
    for (int place = 0; place < ownWidth(old); place++) {
      Optional<Lineage.Root> oldRoot = before.rootOf(old, place);
      if (root.isPresent() && root.equals(oldRoot)) {
        return place;
      } else if (old.columns().get(place).name().equals(column.name())
          && (root.isEmpty() || oldRoot.isEmpty())) {
        named = place;
      }
    }
    return named;
  }

  private static int ownWidth(Table stream) {
    return stream.columns().size() - Node.Stream.ADDED.size();
  }

  private static List<Node.Identified> identified(Table stream) {
    return stream.query().preorder().stream()
        .filter(Node.Identified.class::isInstance)
        .map(Node.Identified.class::cast)
        .toList();
  }

  /** Whether rows keep their identity. The inputs of a halted table are no longer there to ask. */
  private boolean isContinuedBy(int oldInput, Table input) {
    Table old = previous.table(oldInput).orElse(null);
    if (old == null) {
      return true;
    } else if (input.query() instanceof Node.Sequence) {
      return old.founder() == input.founder();
    }
    return old.name().equals(input.name())
        && hasSameBytes(
            old.key().size(), input.key().size(), i -> keyColumn(old, i), i -> keyColumn(input, i));
  }

  private static Column keyColumn(Table table, int part) {
    return table.columns().get(table.key().get(part));
  }

  private static boolean hasSameKey(Table old, List<Integer> was, Table next, List<Integer> is) {
    IntFunction<Column> from = part -> old.columns().get(was.get(part));
    IntFunction<Column> to = part -> next.columns().get(is.get(part));
    return hasSameBytes(was.size(), is.size(), from, to)
        && IntStream.range(0, is.size()).allMatch(i -> from.apply(i).id() == to.apply(i).id());
  }

  private static boolean hasSameBytes(
      int oldSize, int size, IntFunction<Column> from, IntFunction<Column> to) {
    return oldSize == size
        && IntStream.range(0, size)
            .allMatch(i -> Widening.keepsBytes(from.apply(i).type(), to.apply(i).type()));
  }

  private static int placeOf(Column column, Table old) {
    return old.columns().stream().map(Column::id).toList().indexOf(column.id());
  }

  private Expr.Literal initialValue(QualifiedName table, int column, DataType type) {
    return Optional.ofNullable(initialValues.getOrDefault(table, Map.of()).get(column))
        .filter(value -> Widening.keepsBytes(value.type(), type))
        .map(value -> new Expr.Literal(value.encoded(), type))
        .orElseGet(() -> Expr.Literal.of(null, type));
  }

  /** Empty if no value of the old column's type can be cast to the new one. */
  private static Optional<Expr> converted(Table old, int place, DataType type) {
    DataType was = old.types().get(place);
    if (Widening.keepsBytes(was, type)) {
      return Optional.of(new Expr.ColumnRef(place, type));
    }
    try {
      return Optional.of(Functions.cast(new Expr.ColumnRef(place, was), type));
    } catch (FunctionException e) {
      return Optional.empty();
    }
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
