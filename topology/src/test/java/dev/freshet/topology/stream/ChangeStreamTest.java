package dev.freshet.topology.stream;

import static dev.freshet.schemas.type.DataType.INTEGER;
import static dev.freshet.topology.simulation.ChangeLog.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.schemas.log.Command;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.plan.QualifiedName;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.row.Row;
import dev.freshet.topology.flow.StateKeys;
import dev.freshet.topology.simulation.ChangeLog;
import dev.freshet.topology.simulation.Plans;
import dev.freshet.topology.simulation.Published;
import dev.freshet.topology.simulation.Simulation;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ChangeStreamTest {
  private static final Table T = Plans.source(1, "T", List.of(0), INTEGER, INTEGER);

  private static List<Row> withoutIds(List<Row> changes) {
    return changes.stream().map(change -> change.slice(0, change.width() - 1)).toList();
  }

  @Property(seed = "1", tries = 60)
  void showsWhatAPlainModelDoesWhileReadsMarkCommitAndGiveUp(@ForAll long seed) {
    Simulation simulation =
        Simulation.harsh(
            Plans.of(
                1,
                T,
                Plans.stream(2, "NET", T, false, false),
                Plans.stream(3, "ADDED", T, true, false)),
            seed);
    ChangeLog log = simulation.log();
    Random random = new Random(seed);
    StreamModel model = new StreamModel(log, random);
    Map<String, StreamModel.Offset> offsets =
        new HashMap<>(Map.of("NET", model.now(), "ADDED", model.now()));
    Map<Long, List<Row>> expected = new TreeMap<>();
    for (int round = 0; round < 30; round++) {
      model.change(random.nextInt(12));
      String stream = random.nextBoolean() ? "NET" : "ADDED";
      long request = log.nextNumber();
      log.closeEpoch(new Command.Read(request, QualifiedName.of(stream), Long.MAX_VALUE, true));
      expected.put(
          request,
          stream.equals("NET")
              ? model.netChangesSince(offsets.get(stream))
              : model.insertsSince(offsets.get(stream)));
      StreamModel.Offset mark = model.now();
      model.change(random.nextInt(6));
      boolean commits = random.nextBoolean();
      log.closeEpoch(new Command.End(request, commits));
      if (commits) {
        offsets.put(stream, mark);
      }
    }
    simulation.run();

    assertThat(simulation.interruptions()).isPositive();
    expected.forEach(
        (request, rows) ->
            assertThat(withoutIds(simulation.published().rowsRead(request)))
                .containsExactlyInAnyOrderElementsOf(rows));
  }

  @Property(seed = "1", tries = 40)
  void startsAtItsDeployAndShowsInitialRowsFirstIfAsked(@ForAll long seed) {
    Simulation simulation = Simulation.harsh(Plans.of(1, T), seed);
    ChangeLog log = simulation.log();
    Plan next =
        Plans.of(
            2,
            T,
            Plans.stream(2, "PLAIN", T, false, false),
            Plans.stream(3, "INITIAL", T, false, true));
    log.insert("T", row(1, 0)).insert("T", row(2, 0));
    if (seed % 2 == 0) {
      log.closeEpoch(new Command.Prepare(next), new Command.Fill(1));
    }
    log.update("T", row(2, 1));
    log.deploy(next);
    log.update("T", row(1, 5)).insert("T", row(3, 0));
    List<Row> since =
        List.of(row(1, 0, "DELETE", true), row(1, 5, "INSERT", true), row(3, 0, "INSERT", false));

    assertThat(withoutIds(simulation.consume("PLAIN"))).isEqualTo(since);
    assertThat(withoutIds(simulation.consume("INITIAL")))
        .containsExactly(row(1, 0, "INSERT", false), row(2, 1, "INSERT", false));
    assertThat(withoutIds(simulation.consume("INITIAL"))).isEqualTo(since);
    simulation.settle("T");
    assertThat(simulation.entriesStored(StateKeys.table(2)))
        .as("only notes are left")
        .isLessThanOrEqualTo(12);
  }

  @Test
  void initialRowsOfAnEmptyTableHoldNothingBack() {
    Simulation simulation = Simulation.harsh(Plans.of(1, T), 1);
    simulation.log().deploy(Plans.of(2, T, Plans.stream(2, "S", T, false, true)));
    simulation.log().insert("T", row(1, 0));

    assertThat(withoutIds(simulation.read("S"))).containsExactly(row(1, 0, "INSERT", false));
  }

  @Test
  void aRowHasOneIdInAllStreamsAndEqualRowsDiffer() {
    Table keyless = Plans.source(2, "U", List.of(), INTEGER);
    Simulation simulation =
        Simulation.harsh(
            Plans.of(
                1,
                T,
                keyless,
                Plans.stream(3, "A", T, false, false),
                Plans.stream(4, "B", T, true, false),
                Plans.stream(5, "C", keyless, false, false)),
            3);
    simulation.log().insert("T", row(1, 0)).insert("U", row(7)).insert("U", row(7));
    Object id = simulation.consume("A").get(0).get(4);
    simulation.log().update("T", row(1, 1));

    assertThat(simulation.read("A")).extracting(change -> change.get(4)).containsExactly(id, id);
    assertThat(simulation.read("B")).extracting(change -> change.get(4)).containsExactly(id);
    assertThat(simulation.read("C"))
        .extracting(change -> change.get(3))
        .hasSize(2)
        .doesNotHaveDuplicates()
        .doesNotContain(id);
  }

  @Test
  void followsADynamicTableByItsKeyAndSeesItsFirstLoad() {
    Table sums = Plans.table(2, "SUMS", List.of(0), Plans.sum(Plans.scan(T), 0, 1));
    Simulation simulation = Simulation.harsh(Plans.of(1, T), 2);
    simulation.log().insert("T", row(1, 0));
    simulation.log().deploy(Plans.of(2, T, sums, Plans.stream(3, "S", sums, false, false)));
    assertThat(withoutIds(simulation.consume("S"))).containsExactly(row(0, 1, "INSERT", false));
    simulation.log().insert("T", row(2, 0));

    assertThat(withoutIds(simulation.read("S")))
        .containsExactly(row(0, 1, "DELETE", true), row(0, 3, "INSERT", true));
  }

  @Test
  void reportsTheTimeOfItsOldestChangeUntilThatIsConsumed() {
    Simulation simulation =
        Simulation.calm(Plans.of(1, T, Plans.stream(2, "S", T, false, false)), 1);
    ChangeLog log = simulation.log();
    Instant later = ChangeLog.START.plusSeconds(60);
    log.insert("T", row(1, 0)).closeEpoch();
    long marked = log.at(later).closeEpoch(new Command.Read(1, QualifiedName.of("S"), 0, true));
    log.update("T", row(1, 1)).closeEpoch(new Command.End(1, true));
    long consumed = log.closeEpoch();
    Published published = simulation.run().published();

    assertThat(published.reportsOf(marked))
        .flatExtracting(report -> report.oldestChanges().values())
        .containsExactly(ChangeLog.START);
    assertThat(published.reportsOf(consumed))
        .flatExtracting(report -> report.oldestChanges().values())
        .containsExactly(later);
    assertThat(published.rowsRead(1)).as("a read of at most no rows").isEmpty();
  }
}
