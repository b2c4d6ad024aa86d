package dev.freshet.sql;

import dev.freshet.schemas.plan.Column;
import dev.freshet.schemas.plan.QualifiedName;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.problem.InvalidPipelineException;
import dev.freshet.schemas.problem.Problem;
import dev.freshet.sql.Declarations.Created;
import dev.freshet.sql.Declarations.Declared;
import dev.freshet.sql.Declarations.FromSource;
import dev.freshet.sql.algebra.PlannedQuery;
import dev.freshet.sql.algebra.Planning;
import dev.freshet.sql.bind.Lowering;
import dev.freshet.sql.bind.QueryBinder;
import dev.freshet.sql.bind.Relation;
import dev.freshet.sql.bind.Tables;
import dev.freshet.sql.syntax.Name;
import dev.freshet.sql.syntax.Query;
import dev.freshet.sql.syntax.Setting;
import dev.freshet.sql.syntax.Statement;
import dev.freshet.sql.syntax.Wording;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans each table and view once, after those that it reads. */
final class ObjectPlanner {
  private static final int MAX_CHAIN = 1000;

  /** A planned object. A view has no table. */
  private record Planned(Relation relation, Optional<Table> table) {}

  private final Declarations declarations;
  private final PlanBuilder plan;
  private final Problems problems;
  private final Map<QualifiedName, Optional<Planned>> done = new HashMap<>();
  private final Map<QualifiedName, List<Problem>> mistakes = new HashMap<>();
  private final List<QualifiedName> underWay = new ArrayList<>();

  /** Made at first use: a pipeline of sources alone need not load Calcite. */
  private @Nullable QueryBinder binder;

  ObjectPlanner(Declarations declarations, PlanBuilder plan, Problems problems) {
    this.declarations = declarations;
    this.plan = plan;
    this.problems = problems;
  }

  void planAll() {
    declarations.all().stream().filter(FromSource.class::isInstance).forEach(this::planned);
    declarations.all().forEach(this::planned);
  }

  /** Empty if the object has a mistake, which has then been noted. */
  private Optional<Planned> planned(Declared declared) {
    QualifiedName name = declared.name();
    if (!done.containsKey(name)) {
      underWay.add(name);
      try {
        done.put(name, Optional.of(plan(declared)));
      } catch (InvalidPipelineException e) {
        e.problems().forEach(problems::add);
        mistakes.put(name, e.problems());
        plan.failed(name, e.problems());
      }
      underWay.remove(underWay.size() - 1);
    }
    return done.computeIfAbsent(name, unused -> Optional.empty());
  }

  private Planned plan(Declared declared) {
    if (declared instanceof FromSource source) {
      return table(declared, Draft.of(source.table()));
    } else if (declared instanceof Declarations.Loaded loaded) {
      return table(declared, Draft.of(loaded.declaration()));
    }
    Statement.CreateRelation statement = ((Created) declared).statement();
    if (statement instanceof Statement.CreateHistoryTable history) {
      return table(
          declared,
          HistoryTables.draft(history, read(history.table(), declared, List.of()).table()));
    } else if (statement instanceof Statement.CreateDynamicTable table) {
      Relation query = query(table.query(), table.columns(), declared);
      Planning planning = new Planning(declared.location());
      return table(
          declared,
          Draft.of(
              query.names(),
              PlannedQuery.of(query.lower(new Lowering(planning)), planning),
              table.sql()));
    }
    Statement.CreateView view = (Statement.CreateView) statement;
    Relation query = query(view.query(), view.columns(), declared);
    // Its types are checked now, even if nothing reads it.
    query.lower(new Lowering(new Planning(declared.location())));
    TableOptions.checkView(declared, declarations.settings(declared), query.names());
    return new Planned(query, Optional.empty());
  }

  private Planned table(Declared declared, Draft draft) {
    List<Setting> settings = declarations.settings(declared);
    if (plan.followsSource() && declared instanceof FromSource) {
      // A comment on a column that is gone must not hold up the source.
      settings = settings.stream().filter(setting -> fits(draft, setting)).toList();
    }
    Table table = plan.add(declared, new TableOptions(draft, this::binder).apply(settings));
    List<String> names = table.columns().stream().map(Column::name).toList();
    return new Planned(
        Relation.scanning(draft.query().storedAs(table.id()), names), Optional.of(table));
  }

  private boolean fits(Draft draft, Setting setting) {
    try {
      new TableOptions(draft, this::binder).apply(List.of(setting));
      return true;
    } catch (InvalidPipelineException e) {
      return false;
    }
  }

  private QueryBinder binder() {
    if (binder == null) {
      binder = new QueryBinder();
    }
    return binder;
  }

  private Relation query(Query query, List<Statement.ColumnDefinition> columns, Declared owner) {
    Tables tables =
        new Tables() {
          @Override
          public boolean has(Name name) {
            return declarations
                .find(name, owner.name().schema())
                .filter(found -> !found.equals(owner))
                .isPresent();
          }

          @Override
          public Relation resolve(Name name, List<String> alsoKnown) {
            return read(name, owner, alsoKnown).relation();
          }
        };
    return ColumnLists.apply(binder().bind(query, tables), columns, query.location());
  }

  private Planned read(Name name, Declared reader, List<String> alsoKnown) {
    Declared target =
        declarations
            .find(name, reader.name().schema())
            .orElseThrow(() -> declarations.unknown(name, alsoKnown));
    int start = underWay.indexOf(target.name());
    if (start >= 0) {
      String cycle =
          Stream.concat(underWay.stream().skip(start), Stream.of(target.name()))
              .map(Wording::name)
              .collect(Collectors.joining(" -> "));
      throw new InvalidPipelineException(
          name.location(),
          "%s reads itself (%s). Read the table that it is built from instead."
              .formatted(Wording.name(target.name()), cycle));
    } else if (underWay.size() > MAX_CHAIN) {
      throw new InvalidPipelineException(
          name.location(),
          "More than %d tables and views are built one on another here. Merge some of them."
              .formatted(MAX_CHAIN));
    }
    // The mistake of an object that failed has been noted; its readers add none.
    return planned(target)
        .orElseThrow(
            () -> new InvalidPipelineException(mistakes.getOrDefault(target.name(), List.of())));
  }
}
