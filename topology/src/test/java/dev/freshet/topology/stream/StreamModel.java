package dev.freshet.topology.stream;

import static dev.freshet.topology.simulation.ChangeLog.row;

import dev.freshet.schemas.row.Row;
import dev.freshet.topology.simulation.ChangeLog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A table with a key that changes at random, and what streams on it should show, from whole copies.
 */
final class StreamModel {
  /** A row with the number of the insert that made it. */
  record Life(int birth, Row row) {}

  /** All that a stream's offset stands for. */
  record Offset(Map<Integer, Life> rows, int births) {}

  private final ChangeLog log;
  private final Random random;
  private final Map<Integer, Life> rows = new HashMap<>();
  private final List<Row> firstImages = new ArrayList<>();

  StreamModel(ChangeLog log, Random random) {
    this.log = log;
    this.random = random;
  }

  void change(int times) {
    for (int i = 0; i < times; i++) {
      int key = random.nextInt(12);
      int choice = random.nextInt(60);
      if (choice == 0) {
        rows.clear();
        log.truncate("T");
      } else if (choice < 18) {
        rows.remove(key);
        log.delete("T", row(key, null));
      } else {
        Row row = row(key, random.nextInt(3));
        if (!rows.containsKey(key)) {
          firstImages.add(row);
        }
        rows.put(
            key, new Life(rows.containsKey(key) ? rows.get(key).birth() : firstImages.size(), row));
        log.update("T", row);
      }
    }
  }

  Offset now() {
    return new Offset(Map.copyOf(rows), firstImages.size());
  }

  List<Row> netChangesSince(Offset offset) {
    List<Row> changes = new ArrayList<>();
    addThoseThatDiffer(offset.rows(), rows, "DELETE", changes);
    addThoseThatDiffer(rows, offset.rows(), "INSERT", changes);
    return changes.stream().sorted().toList();
  }

  private static void addThoseThatDiffer(
      Map<Integer, Life> these, Map<Integer, Life> those, String action, List<Row> changes) {
    these.forEach(
        (key, life) -> {
          Life other = those.get(key);
          if (!life.equals(other)) {
            changes.add(
                life.row().concat(row(action, other != null && other.birth() == life.birth())));
          }
        });
  }

  List<Row> insertsSince(Offset offset) {
    return firstImages.stream()
        .skip(offset.births())
        .map(row -> row.concat(row("INSERT", false)))
        .sorted()
        .toList();
  }
}
