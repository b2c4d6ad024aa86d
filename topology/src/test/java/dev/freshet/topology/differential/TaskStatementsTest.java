package dev.freshet.topology.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.row.Row;
import dev.freshet.topology.simulation.ChangeLog;
import dev.freshet.topology.simulation.Simulation;
import dev.freshet.topology.simulation.SqlPlans;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs tasks through the simulator under random changes, and holds their targets to DuckDB's. */
class TaskStatementsTest {
  private static final String LATEST =
      "(select * from $S qualify row_number() over (partition by id order by metadata$action desc) = 1)";
  private static final String MIRROR =
      "merge into $T t using "
          + LATEST
          + """
           x on t.id = x.id
          when matched and x.metadata$action = 'DELETE' then delete
          when matched then update set k = x.k, g = x.g, n = x.n, s = x.s, ts = x.ts
          when not matched and x.metadata$action = 'INSERT' then insert values (x.id, x.k, x.g, x.n, x.s, x.ts)
          """;
  private static final String APPEND =
      "insert into $T select id, k, g, n, s, ts from $S where metadata$action = 'INSERT'";

  /** $T is the task's target, and $S its stream on A. */
  private static final List<List<String>> BODIES =
      List.of(
          List.of(MIRROR),
          List.of(APPEND),
          List.of(
              """
              merge into $T t
              using (select k, sum(case when metadata$action = 'INSERT' then 1 else -1 end) as d from $S group by k) x
              on t.k is not distinct from x.k
              when matched and t.n + x.d = 0 then delete
              when matched and x.d <> 0 then update set n = t.n + x.d
              when not matched and x.d > 0 then insert (k, n) values (x.k, x.d)"""),
          List.of(
              "merge into $T t using (select x.id, b.s, x.n from "
                  + LATEST
                  + """
                   x left join b on b.id = x.k) y on t.id = y.id and t.g = 1
                  when matched and y.s is distinct from t.s then update set g = 0, ts = current_timestamp()
                  when not matched and y.n > 0 then insert (id, g, s, ts) values (y.id, 1, y.s, current_timestamp())
                  when not matched then insert (id, g) values (y.id, 2)"""),
          List.of(
              "merge into $T t using $S x on t.k = x.k when not matched then insert (id, k) values (x.id, x.k)",
              "merge into $T t using b on t.id = b.id when matched and b.g = 1 then delete"),
          List.of(
              "delete from $T where id in (select id from $S)",
              APPEND,
              "update $T set n = (select count(*) from $T u where u.k = $T.k)"),
          List.of(
              APPEND,
              "update $T set s = b.s, g = coalesce($T.g, 0) + 1 from b where b.id = $T.k",
              "delete from $T using c where c.id = $T.id and c.g = $T.g"),
          List.of(
              APPEND,
              APPEND,
              "update $T set id = id + 1 where k > 2",
              "delete from $T where id > 9"),
          List.of(
              "truncate table $T",
              "insert into $T (k, n) with sums as (select k, sum(n) as n from c group by k) select * from sums"),
          List.of(
              "insert into $T (id, ts) values (1, current_timestamp()), (1, null), (2, '2026-03-01 05:00:00')",
              "delete from $T where ts < current_timestamp() - interval '15 hours'"),
          List.of(
              "insert into $T (id, k, ts) select x.id, b.id, b.ts from $S x join b on b.k = x.k and (b.ts < current_timestamp() or x.g = 1)"),
          List.of(
              "insert into $T (id, k) select b.id, x.id from b left join $S x on b.k = x.k and x.ts > current_timestamp() where b.g = 0"),
          List.of(
              "insert into $T (id) select id from b where not exists (select 1 from $S x where x.k = b.k and (x.ts < current_timestamp() or x.id = b.id))"),
          List.of(
              "insert into $T (ts, n) select current_date(), count(*) from $S group by 1",
              "update $T set g = (select count(*) from $V) where g is null"),
          List.of(
              MIRROR,
              "merge into $T t using (select id from $V) v on t.id = v.id + 1 when matched then update set s = 'next'"));

  private static String own(String sql, int task) {
    return sql.replace("$T", "t" + task).replace("$S", "s" + task).replace("$V", "v" + task);
  }

  private static final String VIEW =
      "create view $V as select id from $T where k is distinct from 1";

  private static Plan plan() {
    StringBuilder sql = new StringBuilder();
    for (int task = 0; task < BODIES.size(); task++) {
      sql.append(
          own(
              """
              create table $T (%s); create stream $S on table a; %s;
              create task job%d as begin %s; end;
              """
                  .formatted(
                      RandomTables.COLUMNS_IN_DUCKDB,
                      VIEW,
                      task,
                      String.join(";\n", BODIES.get(task))),
              task));
    }
    return SqlPlans.plan(RandomTables.CATALOG, sql.toString());
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void everyRunLeavesItsTargetAsDuckDbDoes(long seed) throws SQLException {
    Simulation simulation = Simulation.calm(plan(), seed);
    ChangeLog log = simulation.log();
    Random random = new Random(seed);
    RandomTables tables = new RandomTables(log, random, 12);
    Set<Integer> filled = new HashSet<>();
    try (Recomputation duckDb = new Recomputation()) {
      for (int task = 0; task < BODIES.size(); task++) {
        duckDb.execute(
            own("create table $T (%s)".formatted(RandomTables.COLUMNS_IN_DUCKDB), task),
            log.time());
        duckDb.execute(own(VIEW, task), log.time());
      }
      for (int round = 0; round < 4; round++) {
        IntStream.range(0, round == 0 ? 60 : 25).forEach(unused -> tables.change());
        log.at(log.time().plusSeconds(3_600L * (1 + random.nextInt(12))));
        duckDb.load(tables);
        for (int task = 0; task < BODIES.size(); task++) {
          if (round > 0 && random.nextInt(4) == 0) {
            continue;
          }
          duckDb.load(
              "s" + task,
              RandomTables.COLUMNS_IN_DUCKDB
                  + ", metadata$action varchar, metadata$isupdate boolean, metadata$row_id varchar",
              simulation.read("S" + task));
          for (String statement : BODIES.get(task)) {
            duckDb.execute(own(statement, task), log.time());
          }

          assertThat(simulation.runTask("JOB" + task).fault()).isEmpty();

          List<Row> rows = simulation.settle("T" + task);
          assertThat(Recomputation.comparable(rows.stream().map(Row::values)))
              .as("seed %s, round %s: %s", seed, round, BODIES.get(task))
              .isEqualTo(duckDb.answer("select * from t" + task, log.time()));
          if (!rows.isEmpty()) {
            filled.add(task);
          }
        }
      }
    }
    assertThat(filled).as("the tasks that wrote rows").hasSameSizeAs(BODIES);
  }
}
