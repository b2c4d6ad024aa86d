package dev.freshet.connectors.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoggedColumnsTest {
  /** Names by number, with a dash for one that was dropped. */
  private static LoggedColumns columns(String names) {
    String[] each = names.split(" ", -1);
    SortedMap<Integer, String> live = new TreeMap<>();
    for (int i = 0; i < each.length; i++) {
      live.put(i + 1, each[i]);
    }
    live.values().removeIf("-"::equals);
    return new LoggedColumns(live, each.length);
  }

  @ParameterizedTest
  @CsvSource({
    "id a,     id a,       id x,     1 2",
    "id a b,   id b a,     id b a,   1 2 3",
    "id,       id a b,     id a,     1 2",
    "id - a,   id - a b,   id a b,   1 3 4",
    "id x n y, id - n -,   id n y,   1 3 4",
    "id x,     id - y,     id x,     1 2",
    "id x,     id - y,     id y,     1 3",
    "id x,     id - x,     id x new, 1 2 3",
    "id,       id - b,     id a b,   1 2 3",
    "id c,     id - c,     id c,     unknown",
    "id,       id - b,     id b,     unknown",
    "id a,     id a,       id a b,   unknown",
    "id a,     id a,       id,       unknown"
  })
  void numbersARowsColumns(String before, String now, String row, String expected) {
    LoggedColumns today = columns(now);

    Optional<List<Integer>> numbers =
        columns(before).number(List.of(row.split(" ", -1)), today, today.names().keySet());

    assertThat(numbers.map(it -> it.toString().replaceAll("[\\[\\],]", "")).orElse("unknown"))
        .isEqualTo(expected);
  }
}
