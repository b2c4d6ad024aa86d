package dev.freshet.sql.task;

import dev.freshet.schemas.plan.Task;
import dev.freshet.schemas.problem.Problem;
import dev.freshet.sql.syntax.Statement;
import java.util.List;

/** A pipeline's tasks. */
public final class PlannedTasks {
  private final List<Task> tasks;
  private final TaskGraph graph;
  private final TaskSurroundings surroundings;

  PlannedTasks(List<Task> tasks, TaskGraph graph, TaskSurroundings surroundings) {
    this.tasks = List.copyOf(tasks);
    this.graph = graph;
    this.surroundings = surroundings;
  }

  /** Those that have no mistake. */
  public List<Task> tasks() {
    return tasks;
  }

  /** The pipeline must be free of mistakes. It plans each MERGE again, so only ask to show them. */
  public List<Problem> warnings(List<Statement.CreateStream> streams) {
    return new Warnings(graph, tasks, surroundings).find(streams);
  }
}
