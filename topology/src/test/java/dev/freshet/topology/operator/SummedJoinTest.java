package dev.freshet.topology.operator;

import static dev.freshet.topology.simulation.ChangeLog.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.schemas.plan.Column;
import dev.freshet.schemas.source.SourceTable;
import dev.freshet.schemas.type.DataType;
import dev.freshet.state.KeyRange;
import dev.freshet.topology.flow.StateKeys;
import dev.freshet.topology.simulation.Simulation;
import dev.freshet.topology.simulation.SqlPlans;
import java.math.BigDecimal;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Joins that keep only totals, where random tables seldom get to. */
class SummedJoinTest {
  private static final String QUERY =
      """
      select r.n as region, sum(o.n) as total, count(*) as orders
      from o join c on c.id = o.parent join r on r.id = c.parent group by 1""";

  private final Simulation simulation =
      Simulation.calm(
          SqlPlans.plan(
              List.of(table("O"), table("C"), table("R")), SqlPlans.dynamicTable("q", QUERY)),
          1);

  @Test
  void oneKeysTotalMayBeBeyondItsColumnsType() {
    BigDecimal greatest = new BigDecimal("9".repeat(38));
    simulation.log().insert("R", row(1, 0, 7)).insert("R", row(2, 0, 7));
    simulation.log().insert("C", row(1, 1, 0)).insert("C", row(2, 2, 0));
    for (int id = 0; id < 40; id++) {
      simulation.log().insert("O", row(id, 1 + id % 2, id % 2 == 0 ? greatest : greatest.negate()));
    }
    simulation.log().insert("O", row(40, 1, 5));
    assertThat(simulation.settle("Q")).containsExactly(row(7, 5, 41));

    simulation.log().update("C", row(1, 2, 0)).update("R", row(2, 0, 8));
    assertThat(simulation.settle("Q")).containsExactly(row(8, 5, 41));
  }

  @Test
  void ordersThatCameOneByOneAndMovedTogetherLeaveNothingBehind() {
    KeyRange ofQuery = StateKeys.table(simulation.log().table("Q").id());
    fillMoveAndEmpty(1);
    long ownNotes = simulation.entriesStored(ofQuery);
    fillMoveAndEmpty(100);

    assertThat(simulation.entriesStored(ofQuery)).isEqualTo(ownNotes);
  }

  private void fillMoveAndEmpty(int key) {
    simulation.log().insert("C", row(key, key, 0)).insert("R", row(key + 1, 0, 7));
    for (int order = 1; order <= 3; order++) {
      simulation.log().insert("O", row(order, key, 10 * order));
      assertThat(simulation.settle("Q")).isEmpty();
    }
    simulation.log().update("C", row(key, key + 1, 0));
    assertThat(simulation.settle("Q")).containsExactly(row(7, 60, 3));
    simulation.log().truncate("O").truncate("C").truncate("R");
    assertThat(simulation.settle("Q")).isEmpty();
  }

  private static SourceTable table(String name) {
    return SqlPlans.source(
        name,
        List.of(0),
        List.of(
            new Column(1, "ID", DataType.INTEGER),
            new Column(2, "PARENT", DataType.INTEGER),
            new Column(3, "N", DataType.INTEGER)));
  }
}
