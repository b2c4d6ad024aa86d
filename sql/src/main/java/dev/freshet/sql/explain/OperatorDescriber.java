package dev.freshet.sql.explain;

import dev.freshet.schemas.plan.AggregateCall;
import dev.freshet.schemas.plan.Expr;
import dev.freshet.schemas.plan.Node;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.plan.SortKey;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.plan.WindowCall;
import dev.freshet.sql.syntax.Wording;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Describes a table's operators. A plan names only a table's own columns, so a computed column is
 * called by the name that it has in the end, or else by its expression.
 */
public final class OperatorDescriber {
  private static final int MAX_NAME_LENGTH = 48;
  private static final List<String> CLOCK = List.of("CURRENT_TIMESTAMP");

  private final Plan plan;
  private final Table table;
  private final Set<String> warnings = new LinkedHashSet<>();
  private final Map<String, Integer> reads = new HashMap<>();
  private final IdentityHashMap<Node, String> labels = new IdentityHashMap<>();

  public OperatorDescriber(Plan plan, Table table) {
    this.plan = plan;
    this.table = table;
  }

  public List<String> warnings() {
    return List.copyOf(warnings);
  }

  /** The names are those that the operator's columns have in the end, as far as they are known. */
  public Step describe(Node node, List<Optional<String>> names) {
    if (node instanceof Node.Project project) {
      return project(project, names);
    } else if (node instanceof Node.Aggregate aggregate) {
      return aggregate(aggregate, names);
    } else if (node instanceof Node.Unary unary) {
      return new RunSteps(plan, this)
          .describe(unary, names)
          .orElseGet(() -> keepingColumns(unary, describe(unary.input(), names), names));
    } else if (node instanceof Node.Join join) {
      return join(join, names);
    } else if (node instanceof Node.Union union) {
      List<Step> inputs = union.inputs().stream().map(input -> describe(input, names)).toList();
      return new Step("union all", "", inputs.get(0).columns(), inputs);
    }
    return leaf(node, names);
  }

  private Step leaf(Node node, List<Optional<String>> names) {
    Table read = tableOf(node).orElse(null);
    if (read != null) {
      List<String> columns = new ArrayList<>(columnsOf(read));
      String verb = "read ";
      if (node instanceof Node.Identified identified) {
        columns.add(RunSteps.ROW_ID);
        verb = identified.insertsOnly() ? "read the inserts of " : verb;
      }
      int count = reads.merge(read.name().name(), 1, Integer::sum);
      String label = Wording.name(read.name().name() + (count > 1 ? "_" + count : ""));
      labels.put(node, label);
      return new Step(
          verb + Wording.name(read.name()) + (count > 1 ? " as " + label : ""),
          "",
          columns,
          List.of());
    } else if (node instanceof Node.Values values) {
      List<String> columns =
          IntStream.range(0, values.types().size())
              .mapToObj(i -> nameAt(names, i).orElse("COLUMN" + (i + 1)))
              .toList();
      return new Step(Wording.count(values.rows().size(), "constant row"), "", columns, List.of());
    } else if (node instanceof Node.Clock clock) {
      String value = SqlText.brief(clock.value(), CLOCK);
      return new Step("clock " + value, "", List.of(value), List.of());
    }
    List<String> columns = columnsOf(table);
    if (node instanceof Node.History history) {
      String source = Wording.name(plan.table(history.table()).orElseThrow().name());
      return new Step(
          "history of %s, tracking %s".formatted(source, listed(history.tracked(), columns)),
          "every version",
          columns,
          List.of());
    }
    String origin =
        table
            .origin()
            .map(
                from ->
                    "%s.%s from source %s".formatted(from.schema(), from.table(), from.source()))
            .orElse("the change log");
    return new Step(
        "capture " + origin + RunSteps.writers(plan, table),
        "the current rows",
        columns,
        List.of());
  }

  private Step project(Node.Project project, List<Optional<String>> names) {
    List<Expr> values = project.expressions();
    List<Optional<String>> below =
        new ArrayList<>(Collections.nCopies(project.input().types().size(), Optional.empty()));
    for (int i = 0; i < values.size(); i++) {
      if (values.get(i) instanceof Expr.ColumnRef column) {
        below.set(column.index(), nameAt(names, i));
      }
    }
    Step input = describe(project.input(), below);
    List<String> columns = new ArrayList<>();
    List<String> computed = new ArrayList<>();
    for (Expr value : values) {
      String text = SqlText.brief(value, input.columns());
      boolean copied = value instanceof Expr.ColumnRef || input.columns().contains(text);
      columns.add(copied ? text : define(text, nameAt(names, columns.size()), computed));
    }
    return new Step(
        computed.isEmpty() ? "" : "compute " + String.join(", ", computed),
        "",
        columns,
        List.of(input));
  }

  /** Notes how a column is computed, and gives its name. */
  private static String define(String text, Optional<String> name, List<String> definitions) {
    definitions.add(name.map(given -> text + " AS " + given).orElse(text));
    return name.orElse(Step.shortened(text, MAX_NAME_LENGTH));
  }

  private Step aggregate(Node.Aggregate aggregate, List<Optional<String>> names) {
    List<Optional<String>> below =
        new ArrayList<>(Collections.nCopies(aggregate.input().types().size(), Optional.empty()));
    IntStream.range(0, aggregate.group().size())
        .forEach(i -> below.set(aggregate.group().get(i), nameAt(names, i)));
    Step input = describe(aggregate.input(), below);
    List<String> group = pick(aggregate.group(), input.columns());
    List<String> columns = new ArrayList<>(group);
    List<String> calls = new ArrayList<>();
    for (AggregateCall call : aggregate.calls()) {
      String text = CallText.of(call, input.columns());
      columns.add(define(text, nameAt(names, columns.size()), calls));
    }
    String by = String.join(", ", group);
    String title =
        calls.isEmpty()
            ? "distinct " + by
            : "aggregate " + String.join(", ", calls) + (group.isEmpty() ? "" : " by " + by);
    String state =
        (group.isEmpty() ? "one row" : "a row per group")
            + (aggregate.calls().stream().anyMatch(CallText::keepsValues) ? " and its values" : "");
    return new Step(
        title, state, columns, List.of(aggregate.exchange() ? input.exchanged(group) : input));
  }

  private Step keepingColumns(Node.Unary node, Step input, List<Optional<String>> names) {
    List<String> columns = new ArrayList<>(input.columns());
    if (node instanceof Node.Filter filter) {
      return new Step(
          "filter " + SqlText.brief(filter.condition(), columns), "", columns, List.of(input));
    } else if (node instanceof Node.Flatten flatten) {
      String title = "flatten " + SqlText.brief(flatten.value(), columns);
      columns.addAll(List.of("KEY", "PATH", "INDEX", "VALUE", "THIS"));
      return new Step(title, "", columns, List.of(input));
    } else if (node instanceof Node.Expire expire) {
      String title =
          "roll while %s %s %s"
              .formatted(
                  columns.get(expire.column()),
                  CallText.of(expire.comparison()),
                  SqlText.brief(expire.bound(), CLOCK));
      return new Step(title, "its input by time", columns, List.of(input));
    } else if (node instanceof Node.Rank rank) {
      return rank(rank, input, names);
    }
    Node.Window window = (Node.Window) node;
    List<String> calls = new ArrayList<>();
    for (WindowCall call : window.calls()) {
      String text = CallText.of(call, input.columns());
      columns.add(define(text, nameAt(names, columns.size()), calls));
    }
    if (window.partition().isEmpty()) {
      warnings.add(
          "The window of %s has no PARTITION BY, so one worker holds the whole table and one change may recompute every row. Add PARTITION BY, or aggregate first."
              .formatted(calls.get(0)));
    }
    String title =
        "window "
            + String.join(", ", calls)
            + arrangement(window.partition(), window.order(), columns);
    return new Step(
        title,
        "its input in order",
        columns,
        List.of(window.exchange() ? input.exchanged(pick(window.partition(), columns)) : input));
  }

  private Step rank(Node.Rank rank, Step input, List<Optional<String>> names) {
    List<String> columns = new ArrayList<>(input.columns());
    if (rank.withRank()) {
      columns.add(nameAt(names, columns.size()).orElse(rank.kind() + "()"));
    }
    String kept =
        rank.skip() == 0
            ? "top " + rank.last()
            : "places "
                + (rank.skip() + 1)
                + (rank.last() == Long.MAX_VALUE ? " onwards" : " to " + rank.last());
    String ties = rank.kind() == WindowCall.RankKind.ROW_NUMBER ? "" : " of " + rank.kind() + "()";
    if (rank.partition().isEmpty()) {
      warnings.add(
          "The %s is a window over the whole table, so one worker holds all of its input. If that is large, filter or aggregate first."
              .formatted(kept));
    }
    String title = kept + ties + arrangement(rank.partition(), rank.order(), columns);
    return new Step(
        title,
        "its input in order",
        columns,
        List.of(rank.exchange() ? input.exchanged(pick(rank.partition(), columns)) : input));
  }

  private static String arrangement(
      List<Integer> partition, List<SortKey> order, List<String> columns) {
    return (partition.isEmpty() ? "" : " per " + listed(partition, columns))
        + (order.isEmpty() ? "" : " ordered by " + CallText.of(order, columns));
  }

  private Step join(Node.Join join, List<Optional<String>> names) {
    int width = join.left().types().size();
    boolean givesRight = join.kind() != Node.Join.Kind.SEMI && join.kind() != Node.Join.Kind.ANTI;
    Step left = describe(join.left(), names);
    Step right =
        describe(join.right(), givesRight ? names.stream().skip(width).toList() : List.of());
    List<String> leftColumns = qualified(left.columns(), join.left());
    List<String> rightColumns = qualified(right.columns(), join.right());
    List<String> both = Stream.concat(leftColumns.stream(), rightColumns.stream()).toList();
    List<String> tests = new ArrayList<>();
    join.keys()
        .forEach(
            key ->
                tests.add(
                    leftColumns.get(key.left())
                        + (key.nullSafe() ? " IS NOT DISTINCT FROM " : " = ")
                        + rightColumns.get(key.right())));
    join.condition()
        .ifPresent(
            condition ->
                tests.add(
                    join.keys().isEmpty()
                        ? SqlText.brief(condition, both)
                        : "(" + SqlText.brief(condition, both) + ")"));
    String kind =
        join.kind() == Node.Join.Kind.INNER && tests.isEmpty()
            ? "cross"
            : join.kind().name().toLowerCase(Locale.ROOT);
    String title = kind + " join" + (tests.isEmpty() ? "" : " on " + String.join(" AND ", tests));
    if (join.keys().isEmpty() && !(join.right() instanceof Node.Clock) && !isOnFailingRows(join)) {
      warnings.add(
          "The %s has no equality between its sides, so it runs on one worker and a change to one side reads all of the other. Add an equality if you can."
              .formatted(Step.shortened(title, 2 * MAX_NAME_LENGTH)));
    }
    return new Step(
        title,
        join.summed().isEmpty()
            ? "both sides"
            : "both sides, with only totals of " + listed(join.summed(), both),
        givesRight ? both : leftColumns,
        List.of(
            join.exchangeLeft()
                ? left.exchanged(
                    join.keys().stream().map(key -> left.columns().get(key.left())).toList())
                : left,
            join.exchangeRight()
                ? right.exchanged(
                    join.keys().stream().map(key -> right.columns().get(key.right())).toList())
                : right));
  }

  /**
   * NOT IN pairs the rows that lack a match with one row of facts, and a test has few such rows.
   */
  private boolean isOnFailingRows(Node.Join join) {
    return table.role() == Table.Role.TEST
        && withoutProjection(join.left()) instanceof Node.Join unmatched
        && unmatched.kind() == Node.Join.Kind.ANTI
        && withoutProjection(join.right()) instanceof Node.Aggregate facts
        && facts.group().isEmpty();
  }

  private static Node withoutProjection(Node node) {
    return node instanceof Node.Project project ? withoutProjection(project.input()) : node;
  }

  /** Where a side is one table, its own columns get its name. */
  private List<String> qualified(List<String> columns, Node side) {
    Node bottom = side;
    while (bottom instanceof Node.Unary unary) {
      bottom = unary.input();
    }
    List<String> own = tableOf(bottom).map(OperatorDescriber::columnsOf).orElse(List.of());
    String label = labels.get(bottom);
    return columns.stream()
        .map(column -> own.contains(column) ? label + "." + column : column)
        .toList();
  }

  private Optional<Table> tableOf(Node node) {
    if (node instanceof Node.Identified identified) {
      return plan.table(identified.table());
    }
    return node instanceof Node.Scan scan ? plan.table(scan.table()) : Optional.empty();
  }

  private static Optional<String> nameAt(List<Optional<String>> names, int position) {
    return position < names.size() ? names.get(position) : Optional.empty();
  }

  private static List<String> columnsOf(Table table) {
    return table.columns().stream().map(column -> Wording.name(column.name())).toList();
  }

  private static List<String> pick(List<Integer> positions, List<String> columns) {
    return positions.stream().map(columns::get).toList();
  }

  private static String listed(List<Integer> positions, List<String> columns) {
    return String.join(", ", pick(positions, columns));
  }
}
