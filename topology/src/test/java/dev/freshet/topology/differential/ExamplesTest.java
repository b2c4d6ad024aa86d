package dev.freshet.topology.differential;

import static dev.freshet.topology.simulation.ChangeLog.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.schemas.plan.Limits;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.row.Row;
import dev.freshet.sql.Explain;
import dev.freshet.sql.PipelineSql;
import dev.freshet.sql.Planner;
import dev.freshet.sql.SqlFile;
import dev.freshet.topology.simulation.Simulation;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The orders pipeline of examples/, both ways. */
class ExamplesTest {
  private static Simulation example(String name) throws IOException {
    List<SqlFile> files = new ArrayList<>();
    try (Stream<Path> folder = Files.list(Path.of("..", "examples", name))) {
      for (Path file : folder.filter(path -> path.toString().endsWith(".sql")).toList()) {
        files.add(SqlFile.read(file, file.getFileName().toString()));
      }
    }
    PipelineSql sql = PipelineSql.parse(files, Map.of());
    Plan plan = Planner.plan(sql, List.of(), Optional.empty(), Limits.DEFAULT);
    assertThat(Planner.warnings(sql, List.of())).isEmpty();
    assertThat(plan.tables()).flatMap(table -> Explain.of(plan, table).warnings()).isEmpty();
    return Simulation.calm(plan, 1);
  }

  @Test
  void bothCheckCleanAndGiveTheSameTables() throws IOException {
    Simulation tasks = example("orders-tasks");
    Simulation dynamic = example("orders-dynamic-tables");
    Random random = new Random(1);
    List<Integer> minutes = new ArrayList<>(IntStream.range(0, 60).boxed().toList());
    Collections.shuffle(minutes, random);
    for (int batch = 0; batch < minutes.size(); batch += 10) {
      for (int minute : minutes.subList(batch, batch + 10)) {
        Row version =
            row(
                random.nextInt(9),
                LocalDate.of(2026, 3, 1 + random.nextInt(4)),
                random.nextInt(3) == 0 ? "cancelled" : "paid",
                BigDecimal.valueOf(random.nextInt(10_000), 2),
                LocalDateTime.of(2026, 3, 5, 0, minute));
        tasks.log().insert("ORDER_VERSIONS", version);
        dynamic.log().insert("ORDER_VERSIONS", version);
      }

      assertThat(tasks.runTask("APPLY_VERSIONS").fault()).isEmpty();
      assertThat(tasks.runTask("ADD_REVENUE").fault()).isEmpty();

      for (String table : List.of("ORDERS", "DAILY_REVENUE")) {
        assertThat(tasks.settle(table)).isNotEmpty().isEqualTo(dynamic.settle(table));
      }
    }
  }
}
