package dev.freshet.sql.task;

import dev.freshet.schemas.plan.Expr;
import dev.freshet.schemas.plan.Node;
import dev.freshet.sql.algebra.PlannedQuery;
import dev.freshet.sql.algebra.Planning;
import dev.freshet.sql.algebra.StoredTable;
import dev.freshet.sql.bind.Lowering;
import dev.freshet.sql.bind.Relation;
import dev.freshet.sql.bind.Run;
import dev.freshet.sql.syntax.Dml;
import dev.freshet.sql.syntax.From;
import dev.freshet.sql.syntax.Name;
import dev.freshet.sql.syntax.Query;
import dev.freshet.sql.syntax.Statement;
import dev.freshet.sql.syntax.Term;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** What can be told of a MERGE before it runs. */
final class MergeReview {
  static final String ACTION = "METADATA$ACTION";
  static final String IS_UPDATE = "METADATA$ISUPDATE";
  private static final Set<String> EQUALITIES = Set.of("=", "IS NOT DISTINCT FROM");

  private final Dml.Merge merge;
  private final Warnings.Write write;
  private final TaskFunctions functions;
  private final TaskSurroundings surroundings;
  private final TaskTables tables;
  private final Relation source;

  MergeReview(
      Dml.Merge merge,
      Warnings.Write write,
      TaskFunctions functions,
      TaskSurroundings surroundings) {
    this.merge = merge;
    this.write = write;
    this.functions = functions;
    this.surroundings = surroundings;
    this.tables = new TaskTables(write.task().name(), surroundings);
    this.source = tables.bind(fromSource(List.of(Term.Star.all(write.statement().location()))));
  }

  Dml.Merge merge() {
    return merge;
  }

  Target target() {
    return write.target();
  }

  /** What the source reads. */
  TaskTables tables() {
    return tables;
  }

  List<String> sourceColumns() {
    return source.names();
  }

  Node sourceOperators() {
    return plan(source, UnaryOperator.identity(), newPlanning()).node();
  }

  private Query.Select fromSource(List<Term> values) {
    return Query.Select.of(values, Optional.of(merge.source()), write.statement().location());
  }

  static Statement.CreateStream definition(PlannedObject stream) {
    return (Statement.CreateStream) stream.statement().orElseThrow();
  }

  /** The table or view that a stream is on. */
  PlannedObject watchedBy(PlannedObject stream) {
    Statement.CreateStream definition = definition(stream);
    return surroundings.read(definition.source(), definition.name().object(), List.of());
  }

  /** A stream that has deletes, which the statement takes for rows like any other. */
  Optional<PlannedObject> streamWithIgnoredAction() {
    Planning planning = newPlanning();
    TaskTables own = new TaskTables(write.task().name(), surroundings);
    plan(new ChangeQueries(target(), own).of(merge), UnaryOperator.identity(), planning);
    return tables.streams().keySet().stream()
        .filter(stream -> !definition(stream).insertsOnly())
        .filter(
            stream ->
                !planning.hasRead(
                    stream.table().orElseThrow().id(), stream.relation().names().indexOf(ACTION)))
        .findFirst();
  }

  boolean isOfTarget(Term term) {
    return term instanceof Name name
        && (name.qualifier().isEmpty()
            ? target().names().contains(name.last())
            : target().isCalled(name.qualifier()) && !isSourceAlias(name.qualifier()));
  }

  private boolean isSourceAlias(List<String> qualifier) {
    return merge.source() instanceof From.Named named
        && named.alias().name().map(List::of).orElse(named.name().parts()).equals(qualifier);
  }

  /** The source's columns that ON equates with the target's. Empty if one is no plain column. */
  List<Name> keys() {
    List<Name> keys = new ArrayList<>();
    for (Term condition : Terms.conjuncts(merge.on())) {
      List<Term> sides = equated(condition);
      List<Term> ofSource =
          sides.stream().filter(side -> Terms.columns(side).noneMatch(this::isOfTarget)).toList();
      if (ofSource.size() == 1 && Terms.columns(ofSource.get(0)).findAny().isPresent()) {
        if (!(ofSource.get(0) instanceof Name key)) {
          return List.of();
        }
        keys.add(key);
      }
    }
    return keys;
  }

  private static List<Term> equated(Term condition) {
    if (condition instanceof Term.Call call && call.name().equals("EQUAL_NULL")) {
      return call.arguments();
    }
    return condition instanceof Term.Operator operator && EQUALITIES.contains(operator.name())
        ? operator.arguments()
        : List.of();
  }

  /** Whether rows of a stream can fire clauses twice for one value of {@link #keys}. */
  boolean mayMeetKeyTwice() {
    if (keys().isEmpty() || tables.streams().isEmpty()) {
      return false;
    }
    Query.Select all = fromSource(List.copyOf(keys()));
    Relation keys = tables.bind(actionOfEveryClause().map(all::where).orElse(all));
    return Stream.of(true, false)
        .allMatch(
            byRowId -> plan(keys, table -> keyed(table, byRowId), newPlanning()).key().isEmpty());
  }

  /** The test of METADATA$ACTION, if every clause makes the same one. */
  private Optional<Term> actionOfEveryClause() {
    Map<Expr, List<Term>> tests = new HashMap<>();
    for (Dml.Clause clause : merge.clauses()) {
      for (Term test : clause.condition().map(Terms::conjuncts).orElse(List.of())) {
        List<Term> sides = equated(test);
        if (!sides.isEmpty()
            && sides.get(0) instanceof Name name
            && name.last().equals(ACTION)
            && !isOfTarget(name)
            && sides.get(1) instanceof Term.Constant action) {
          tests.computeIfAbsent(action.literal(), unused -> new ArrayList<>()).add(test);
          break;
        }
      }
    }
    return tests.values().stream()
        .filter(same -> same.size() == merge.clauses().size())
        .map(same -> same.get(0))
        .findFirst();
  }

  /** A stream has one DELETE and one INSERT at most for a row, and for a key of its table. */
  private StoredTable keyed(StoredTable table, boolean byRowId) {
    for (PlannedObject stream : tables.streams().keySet()) {
      if (stream.table().orElseThrow().id() != table.id()) {
        continue;
      }
      int action = stream.relation().names().indexOf(ACTION);
      int rowId = table.types().size() - 1;
      if (definition(stream).insertsOnly()) {
        return table.withKey(List.of(rowId));
      }
      List<Integer> own =
          plan(watchedBy(stream).relation(), UnaryOperator.identity(), newPlanning()).keyColumns();
      List<Integer> key = new ArrayList<>(byRowId || own.isEmpty() ? List.of(rowId) : own);
      key.add(action);
      return table.withKey(key);
    }
    return table;
  }

  private Planning newPlanning() {
    return new Planning(write.statement().location());
  }

  private PlannedQuery plan(Relation query, UnaryOperator<StoredTable> known, Planning planning) {
    Run run =
        new Run() {
          @Override
          public StoredTable reading(StoredTable table) {
            return known.apply(table);
          }

          @Override
          public Expr call(String function, List<Expr> arguments) {
            return functions.call(function, arguments);
          }
        };
    return PlannedQuery.of(query.lower(new Lowering(planning, run)), planning);
  }
}
