package dev.freshet.topology.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.schemas.plan.Node;
import dev.freshet.schemas.row.Row;
import dev.freshet.topology.simulation.Simulation;
import dev.freshet.topology.simulation.SqlPlans;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A stream's changes, applied by their row ids, must rebuild what it is on. */
class ViewStreamsTest {
  private static final List<String> QUERIES =
      List.of(
          "select k, n * 2 as twice from a where g = 1",
          "select a.k, b.s from a join b on a.k = b.k and a.id <> b.id",
          "select x.k, y.g, a.s from c x join c y on x.id = y.k join a on a.id = y.id",
          "select a.g, b.g as h from a, b where a.k = 1 and b.k = 2",
          "select k from a union all select k from a union all select k from c union all select 7",
          "select a.id, v.n from a join (values (1, 5), (1, 5), (2, 6)) v (k, n) on v.k = a.k",
          "select f.value::number as e from a, lateral flatten([k, k, g]) f",
          "select * from sums",
          "select * from keyless",
          "select id, k, is_current from versions");

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void changesRebuildTheView(long seed) {
    StringBuilder sql =
        new StringBuilder(
            SqlPlans.dynamicTable("sums", "select k, sum(n) as n from a group by k")
                + SqlPlans.dynamicTable("keyless", "select g from b")
                + "create history table versions on table a;");
    for (int i = 0; i < QUERIES.size(); i++) {
      sql.append(
          "create view v%1$d as %2$s; create stream s%1$d on view v%1$d;%3$s"
              .formatted(i, QUERIES.get(i), SqlPlans.dynamicTable("d" + i, "select * from v" + i)));
    }
    Simulation simulation =
        Simulation.calm(SqlPlans.plan(RandomTables.CATALOG, sql.toString()), seed);
    RandomTables tables = new RandomTables(simulation.log(), new Random(seed), 10);
    List<Map<Object, Row>> copies =
        QUERIES.stream().<Map<Object, Row>>map(unused -> new HashMap<>()).toList();
    int changes = 0;
    for (int round = 0; round < 4; round++) {
      IntStream.range(0, round == 0 ? 50 : 15).forEach(unused -> tables.change());
      simulation.log().at(simulation.log().time().plusSeconds(60));
      for (int i = 0; i < QUERIES.size(); i++) {
        List<Row> read = simulation.consume("S" + i);
        changes += read.size();
        Map<Object, Row> copy = copies.get(i);
        String where = "seed %s, round %s: %s".formatted(seed, round, QUERIES.get(i));
        each(read, "DELETE", (id, row) -> assertThat(copy.remove(id)).as(where).isEqualTo(row));
        each(read, "INSERT", (id, row) -> assertThat(copy.put(id, row)).as(where).isNull());
        assertThat(copy.values().stream().sorted().toList())
            .as(where)
            .isEqualTo(simulation.settle("D" + i));
      }
    }
    assertThat(changes).isGreaterThan(200);
  }

  private static void each(List<Row> changes, String action, BiConsumer<Object, Row> withIdAndRow) {
    for (Row change : changes) {
      Object[] values = change.values();
      int width = values.length - Node.Stream.ADDED.size();
      if (values[width].equals(action)) {
        withIdAndRow.accept(values[values.length - 1], Row.of(Arrays.copyOf(values, width)));
      }
    }
  }
}
