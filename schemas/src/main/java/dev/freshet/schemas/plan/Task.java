package dev.freshet.schemas.plan;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A CREATE TASK. Its statements are tables of the plan, kept current like any other, so a run only
 * has to apply what they hold.
 *
 * @param statements the ids of its {@link Node.Write} and {@link Node.Return} tables, in order
 * @param streams the ids of the streams that its statements read, and so consume
 * @param pause what its SYSTEM$WAIT calls add up to
 * @param resumed whether the SQL resumes it. An operator's command overrides this.
 */
public record Task(
    QualifiedName name,
    Trigger trigger,
    Optional<Condition> when,
    List<Integer> statements,
    List<Integer> streams,
    Duration pause,
    boolean resumed,
    Policy policy,
    Optional<String> owner,
    Presentation presentation) {
  public Task {
    statements = List.copyOf(statements);
    streams = List.copyOf(streams);
  }

  /** What starts a run. */
  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "trigger")
  @JsonSubTypes({
    @JsonSubTypes.Type(value = Manual.class, name = "manual"),
    @JsonSubTypes.Type(value = OnData.class, name = "data"),
    @JsonSubTypes.Type(value = Every.class, name = "every"),
    @JsonSubTypes.Type(value = Cron.class, name = "cron"),
    @JsonSubTypes.Type(value = After.class, name = "after"),
    @JsonSubTypes.Type(value = Finalizer.class, name = "finalizer")
  })
  public sealed interface Trigger {}

  /** Only {@code freshet task run}. */
  public record Manual() implements Trigger {}

  /** A WHEN on streams, with no schedule and no parent. */
  public record OnData() implements Trigger {}

  public record Every(Duration interval) implements Trigger {}

  /** Five fields, and a zone of the tz database. */
  public record Cron(String expression, String zone) implements Trigger {}

  public record After(List<QualifiedName> parents) implements Trigger {}

  public record Finalizer(QualifiedName root) implements Trigger {}

  /**
   * A WHEN.
   *
   * @param test over a row of one BOOLEAN for each of {@code streams}, which says whether it has
   *     data, and then the columns of {@link Node.Stamp#ADDED}
   */
  public record Condition(Expr test, List<Integer> streams, String sql) {}

  /**
   * What happens when runs go wrong.
   *
   * @param retries counts on a root only, like {@code suspendAfterFailures}
   * @param suspendAfterFailures 0 for never
   * @param timeout on a root it covers the graph. Empty if the SQL names none.
   */
  public record Policy(int retries, int suspendAfterFailures, Optional<Duration> timeout) {
    public static final Policy DEFAULT = new Policy(0, 10, Optional.empty());
  }
}
