package dev.freshet.sql;

import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.plan.QualifiedName;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.plan.Task;
import dev.freshet.schemas.problem.Problem;
import dev.freshet.schemas.source.SourceTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** After a change at a source, keeps what no longer plans as it was, and says why. */
final class Halts {
  private final Plan previous;
  private final String cause;
  private final Map<QualifiedName, Problem> failures = new HashMap<>();

  Halts(Plan previous, List<SourceTable> changed) {
    this.previous = previous;
    this.cause =
        changed.stream()
            .flatMap(table -> SourceChange.between(previous, table).stream())
            .map(change -> change + ". ")
            .collect(Collectors.joining());
  }

  void failed(QualifiedName object, List<Problem> problems) {
    problems.stream().findFirst().ifPresent(problem -> failures.put(object, problem));
  }

  /** Adds the previous plan's tables and tasks that the lists lack. */
  void complete(List<Table> tables, List<Task> tasks) {
    Map<Integer, QualifiedName> owners = new HashMap<>();
    List<Task> lost =
        previous.tasks().stream()
            .filter(old -> tasks.stream().noneMatch(task -> task.name().equals(old.name())))
            .toList();
    lost.forEach(task -> task.statements().forEach(id -> owners.put(id, task.name())));
    // A task halts whole, so those of its statements that still plan are set aside.
    Set<QualifiedName> setAside =
        owners.keySet().stream()
            .map(id -> previous.table(id).orElseThrow().name())
            .collect(Collectors.toSet());
    tables.removeIf(table -> setAside.contains(table.name()));
    Set<QualifiedName> planned = tables.stream().map(Table::name).collect(Collectors.toSet());
    for (Table old : previous.tables()) {
      if (!planned.contains(old.name())) {
        tables.add(halted(old, owners.getOrDefault(old.id(), old.name())));
      }
    }
    lost.forEach(task -> tasks.add(withStreamsOf(tables, task)));
  }

  private Table halted(Table table, QualifiedName owner) {
    if (table.halted().isPresent()) {
      return table;
    }
    Problem problem = failures.get(owner);
    return table.haltedBecause(
        cause + (problem == null ? "Its SQL no longer fits." : problem.toString()));
  }

  private Task withStreamsOf(List<Table> tables, Task task) {
    return new Task(
        task.name(),
        task.trigger(),
        task.when()
            .map(
                when -> new Task.Condition(when.test(), idsIn(tables, when.streams()), when.sql())),
        task.statements(),
        idsIn(tables, task.streams()),
        task.pause(),
        task.resumed(),
        task.policy(),
        task.owner(),
        task.presentation());
  }

  private List<Integer> idsIn(List<Table> tables, List<Integer> oldIds) {
    return oldIds.stream()
        .map(id -> previous.table(id).orElseThrow().name())
        .flatMap(name -> tables.stream().filter(table -> table.name().equals(name)))
        .map(Table::id)
        .toList();
  }
}
