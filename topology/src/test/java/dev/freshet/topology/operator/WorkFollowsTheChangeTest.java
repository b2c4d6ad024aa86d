package dev.freshet.topology.operator;

import static dev.freshet.topology.simulation.ChangeLog.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.schemas.plan.Column;
import dev.freshet.schemas.row.Row;
import dev.freshet.schemas.source.SourceTable;
import dev.freshet.schemas.type.DataType;
import dev.freshet.topology.simulation.Simulation;
import dev.freshet.topology.simulation.SqlPlans;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A change to one row of a large group reads a few entries, not the group. */
class WorkFollowsTheChangeTest {
  private static final int ROWS = 5_000;
  private static final List<SourceTable> CATALOG =
      List.of(
          SqlPlans.source(
              "T",
              List.of(0),
              List.of(
                  new Column(1, "ID", DataType.INTEGER),
                  new Column(2, "G", DataType.INTEGER),
                  new Column(3, "N", DataType.INTEGER))));

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select g, min(n) as lo, max(n) as hi, count(distinct n) as d, median(n) as m from t group by g",
        "select * from t qualify row_number() over (partition by g order by n) <= 3",
        "select * from t qualify rank() over (partition by g order by n) <= 3",
        "select id, sum(n) over (partition by g order by n rows between 2 preceding and 2 following) as w from t",
        "select id, max(n) over (partition by g order by n range between 5 preceding and current row) as w from t",
        "select id, lag(n) over (partition by g order by n) as w from t",
        "select id, max(g) over (partition by g) as w from t",
        "select id from t where exists (select 1 from t u where u.g = t.g)",
        "select u.g, sum(t.n) as total, count(*) as c from t join t u on u.g = t.g group by u.g",
      })
  void whenTheLeastRowAMiddleOneOrTheGreatestGoes(String query) {
    assertReadsFewEntries(query, List.of(0, ROWS / 2, ROWS - 1));
  }

  @ParameterizedTest
  @ValueSource(strings = {"row_number()", "sum(n)", "max(n)", "last_value(n) ignore nulls"})
  void whenTheLastRowOfARunningFrameGoes(String call) {
    String frame = call.equals("row_number()") ? "" : " rows unbounded preceding";
    assertReadsFewEntries(
        "select id, %s over (partition by g order by n%s) as w from t".formatted(call, frame),
        List.of(ROWS - 1));
  }

  private static void assertReadsFewEntries(String query, List<Integer> deletedIds) {
    Simulation simulation =
        Simulation.calm(SqlPlans.plan(CATALOG, SqlPlans.dynamicTable("q", query)), 1);
    IntStream.range(0, ROWS).forEach(id -> simulation.log().insert("T", row(id, 1, id)));
    List<Row> rows = simulation.settle("Q");
    for (int id : deletedIds) {
      long before = simulation.entriesRead();
      simulation.log().delete("T", row(id, 1, id));
      simulation.settle("Q");
      assertThat(simulation.entriesRead() - before)
          .as("entries read to delete row %s", id)
          .isLessThan(300);
    }
    assertThat(simulation.settle("Q")).isNotEqualTo(rows);
  }
}
