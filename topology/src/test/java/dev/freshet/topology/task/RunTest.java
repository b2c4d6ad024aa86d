package dev.freshet.topology.task;

import static dev.freshet.topology.simulation.ChangeLog.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.schemas.log.Command;
import dev.freshet.schemas.log.Progress;
import dev.freshet.schemas.plan.Limits;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.plan.QualifiedName;
import dev.freshet.schemas.row.Row;
import dev.freshet.sql.PipelineSql;
import dev.freshet.sql.Planner;
import dev.freshet.sql.SqlFile;
import dev.freshet.topology.simulation.ChangeLog;
import dev.freshet.topology.simulation.Simulation;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** How a run begins and ends, whatever its statements are. */
class RunTest {
  private static final String TABLES =
      """
      create table t (id number primary key, n number);
      create stream s on table t;
      """;

  /** Applying a change twice, or never, would show in the sums and in the audit table. */
  private static final Plan LEDGER =
      plan(
          """
          create table sums (bucket number, total number);
          create table audit (n number, at timestamp_ltz);
          create task add_up as begin
            merge into sums using (
              select id % 5 as bucket, sum(iff(metadata$action = 'INSERT', n, -n)) as moved from s group by 1) c
            on sums.bucket = c.bucket
            when matched then update set total = total + c.moved
            when not matched then insert values (c.bucket, c.moved);
            insert into audit select sum(total), current_timestamp() from sums;
          end;
          """);

  private static final Plan SHARES =
      plan(
          """
          create table seen (id number);
          create table shares (id number, share number);
          create task divide as begin
            insert into seen select id from s;
            insert into shares select id, 100 / n from s;
          end;
          """);

  private static Plan plan(String sql) {
    return Planner.plan(
        PipelineSql.parse(List.of(new SqlFile("test.sql", TABLES + sql)), Map.of()),
        List.of(),
        Optional.empty(),
        Limits.DEFAULT);
  }

  private static Command start(long run, String task, ChangeLog log) {
    return new Command.Start(run, QualifiedName.of(task), log.time(), Map.of());
  }

  private static long sum(List<Row> rows, int column) {
    return rows.stream()
        .map(row -> (BigDecimal) row.get(column))
        .filter(Objects::nonNull)
        .mapToLong(BigDecimal::longValue)
        .sum();
  }

  /**
   * The whole log is written first, as in a replay, so ends come long before their runs are done.
   */
  @Property(seed = "1", tries = 6)
  void targetAndOffsetMoveTogetherOrNotAtAllThroughKillsAtAnyStep(@ForAll long seed) {
    Simulation simulation = Simulation.harsh(LEDGER, seed);
    ChangeLog log = simulation.log();
    Random random = new Random(seed);
    Map<Integer, Integer> rows = new HashMap<>();
    LongSupplier change =
        () -> {
          for (int i = random.nextInt(6); i > 0; i--) {
            int id = random.nextInt(20);
            rows.put(id, random.nextInt(100));
            log.update("T", row(id, rows.get(id)));
          }
          return rows.values().stream().mapToLong(n -> n).sum();
        };
    record Check(long epoch, long read, long source, long applied) {}
    List<Check> checks = new ArrayList<>();
    List<Row> audit = new ArrayList<>();
    long applied = 0;
    for (int round = 0; round < 40; round++) {
      log.at(log.time().plusSeconds(1)).update("T", row(99, 0));
      long atStart = change.getAsLong();
      long run = log.nextNumber();
      log.closeEpoch(start(run, "ADD_UP", log));
      long source = change.getAsLong();
      long read = log.nextNumber();
      boolean commits = random.nextInt(4) > 0;
      Command reading = new Command.Read(read, QualifiedName.of("S"), Long.MAX_VALUE, false);
      checks.add(
          new Check(log.closeEpoch(new Command.End(run, commits), reading), read, source, applied));
      if (commits) {
        applied = atStart;
        audit.add(row(applied, log.time()));
      }
      source = change.getAsLong();
      read = log.nextNumber();
      checks.add(
          new Check(
              log.closeEpoch(new Command.Read(read, QualifiedName.of("S"), Long.MAX_VALUE, false)),
              read,
              source,
              applied));
    }
    simulation.run();

    assertThat(simulation.interruptions()).isPositive();
    assertThat(simulation.settle("AUDIT")).containsExactlyInAnyOrderElementsOf(audit);
    for (Check check : checks) {
      Map<Boolean, List<Row>> unread =
          simulation.published().rowsRead(check.read()).stream()
              .collect(Collectors.partitioningBy(row -> row.get(2).equals("INSERT")));
      assertThat(sum(simulation.rows("SUMS", check.epoch()), 1)).isEqualTo(check.applied());
      assertThat(sum(unread.get(true), 1) - sum(unread.get(false), 1))
          .isEqualTo(check.source() - check.applied());
    }
  }

  @Test
  void aKillAtEachStepOfARunInTurnLeavesTheSameResult() {
    int interruptions = 0;
    for (int step = 0, steps = 1; step < steps; step++) {
      Simulation simulation = Simulation.killedAt(LEDGER, step);
      ChangeLog log = simulation.log();
      log.insert("T", row(1, 10))
          .insert("T", row(2, 20))
          .insert("T", row(6, 5))
          .closeEpoch(start(100, "ADD_UP", log));
      log.insert("T", row(3, 1)).closeEpoch(new Command.End(100, true));

      assertThat(simulation.read("S"))
          .singleElement()
          .matches(change -> change.slice(0, 2).equals(row(3, 1)));
      assertThat(simulation.rows("SUMS", log.lastClosedEpoch()))
          .containsExactly(row(1, 15), row(2, 20));
      steps = simulation.stepsTaken();
      interruptions += simulation.interruptions();
    }
    assertThat(interruptions).isGreaterThan(50);
  }

  @Property(seed = "1", tries = 20)
  void oneFaultOnOneWorkerStopsEveryStatementOnAllEvenIfTheLogSaysCommit(@ForAll long seed) {
    Simulation simulation = Simulation.harsh(SHARES, seed);
    ChangeLog log = simulation.log();
    IntStream.range(0, 20).forEach(id -> log.insert("T", row(id, id)));
    long started = log.closeEpoch(start(100, "DIVIDE", log));
    log.closeEpoch(new Command.End(100, true));

    assertThat(simulation.settle("SEEN")).isEmpty();
    assertThat(simulation.read("S")).hasSize(20);
    assertThat(simulation.settle("FRESHET_ERRORS")).isEmpty();
    Progress.Fault fault = simulation.published().outcome(100, started).fault().orElseThrow();
    assertThat(fault.message()).containsIgnoringCase("division by zero");
    assertThat(fault.row()).contains("\"ID\":0", "\"N\":0");

    log.update("T", row(0, 1));
    assertThat(simulation.runTask("DIVIDE"))
        .isEqualTo(new Progress.Outcome(40, 0, 0, Optional.empty(), Optional.empty()));
    assertThat(simulation.settle("SHARES")).hasSize(20);
    assertThat(simulation.read("S")).isEmpty();
  }

  @Property(seed = "1", tries = 20)
  void aStreamOnATargetWithNoKeySeesAnUpdateAsOne(@ForAll long seed) {
    Simulation simulation =
        Simulation.harsh(
            plan(
                """
                create table copy (id number, n number);
                create stream net on table copy;
                create stream added on table copy append_only = true;
                create task swap as update copy set id = 3 - id where id < 3;
                """),
            seed);
    simulation
        .log()
        .insert("COPY", row(1, 0))
        .insert("COPY", row(2, 7))
        .insert("COPY", row(2, 7))
        .insert("COPY", row(3, 0));
    simulation.consume("ADDED");
    List<Object> ids = simulation.consume("NET").stream().map(change -> change.get(4)).toList();

    assertThat(simulation.runTask("SWAP").updated()).isEqualTo(3);
    List<Row> changes = simulation.read("NET");
    assertThat(changes)
        .hasSize(6)
        .allMatch(change -> change.get(3).equals(true) && ids.contains(change.get(4)));
    assertThat(simulation.read("ADDED")).isEmpty();
  }

  @Test
  void aRowThatIsLoadedWhileARunIsOpenIsTheLaterChange() {
    Simulation simulation =
        Simulation.harsh(plan("create task bump as update t set n = n + 1;"), 1);
    ChangeLog log = simulation.log();
    log.insert("T", row(1, 0)).insert("T", row(2, 0)).closeEpoch(start(100, "BUMP", log));
    log.update("T", row(2, 50)).closeEpoch(new Command.End(100, true));

    assertThat(simulation.settle("T")).containsExactly(row(1, 1), row(2, 50));
  }

  @Test
  void aTaskMayDeleteAndInsertARowWithTheSameSequenceValue() {
    Simulation simulation =
        Simulation.harsh(
            plan(
"""
create table latest (id number primary key, n number) sequence by (n);
create history table versions on table latest;
create task refill as insert overwrite into latest select id, n from t;
"""),
            1);
    simulation.log().insert("T", row(1, 5));
    simulation.runTask("REFILL");
    simulation.runTask("REFILL");

    assertThat(simulation.settle("LATEST")).containsExactly(row(1, 5));
    assertThat(simulation.settle("VERSIONS")).containsExactly(row(1, 5, 5, null, true));
  }

  @Test
  void aRunsWorkFollowsItsChangesAndNotTheSizeOfItsTarget() {
    assertThat(entriesReadByARun(20_000)).isLessThan(entriesReadByARun(2_000) * 3 / 2);
  }

  private static long entriesReadByARun(int targetRows) {
    Simulation simulation =
        Simulation.calm(
            plan(
                """
                create table copy (id number, n number, at timestamp_ltz);
                create task apply as merge into copy using s on copy.id = s.id
                  when matched then update set n = s.n, at = current_timestamp();
                """),
            1);
    IntStream.range(0, targetRows).forEach(id -> simulation.log().insert("COPY", row(id, 0, null)));
    simulation.settle("COPY");
    long before = simulation.entriesRead();
    IntStream.range(0, 200).forEach(id -> simulation.log().insert("T", row(id, 1)));
    assertThat(simulation.runTask("APPLY").updated()).isEqualTo(200);
    simulation.settle("COPY");
    return simulation.entriesRead() - before;
  }
}
