package dev.freshet.schemas.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CronScheduleTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          */15 * * * *    | UTC                 | 2026-01-01T00:15:00.5Z | 2026-01-01T00:30:00Z 2026-01-01T00:45:00Z
          0 9 * * mon-fri | europe/berlin       | 2026-01-02T08:00:00Z | 2026-01-05T08:00:00Z 2026-01-06T08:00:00Z
          0 0 * * SUN     | UTC                 | 2026-01-01T00:00:00Z | 2026-01-04T00:00:00Z 2026-01-11T00:00:00Z
          0 0 * * SUN-TUE | UTC                 | 2026-01-01T00:00:00Z | 2026-01-04T00:00:00Z 2026-01-05T00:00:00Z
          0 0 * * 0       | UTC                 | 2026-01-01T00:00:00Z | 2026-01-04T00:00:00Z 2026-01-11T00:00:00Z
          0 0 L * *       | UTC                 | 2026-01-31T00:00:00Z | 2026-02-28T00:00:00Z 2026-03-31T00:00:00Z
          0 0 * * 5L      | UTC                 | 2026-01-01T00:00:00Z | 2026-01-30T00:00:00Z 2026-02-27T00:00:00Z
          0 0 2 * MON     | UTC                 | 2026-01-01T00:00:00Z | 2026-01-02T00:00:00Z 2026-01-05T00:00:00Z
          0 0 1 */4 *     | UTC                 | 2026-01-01T00:00:00Z | 2026-05-01T00:00:00Z 2026-09-01T00:00:00Z
          0 0 29 FEB *    | Europe/London       | 2026-01-01T00:00:00Z | 2028-02-29T00:00:00Z 2032-02-29T00:00:00Z
          30 2 * * *      | America/Los_Angeles | 2026-03-07T00:00:00Z | 2026-03-07T10:30:00Z 2026-03-09T09:30:00Z
          0 3 * * *       | America/Los_Angeles | 2026-03-07T12:00:00Z | 2026-03-08T10:00:00Z 2026-03-09T10:00:00Z
          0 1 * * *       | America/Los_Angeles | 2026-11-01T00:00:00Z | 2026-11-01T08:00:00Z 2026-11-01T09:00:00Z
          """)
  void followsTheWallClock(String expression, String zone, Instant after, String expected) {
    CronSchedule schedule = CronSchedule.of(new Task.Cron(expression, zone));
    Instant first = schedule.next(after).orElseThrow();
    assertThat(first + " " + schedule.next(first).orElseThrow()).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "* * * *, UTC, is not a cron expression",
    "60 * * * *, UTC, is not a cron expression",
    "*/0 * * * *, UTC, is not a cron expression",
    "0 0 30 2 *, UTC, matches no date",
    "* * * * *, Mars/Olympus, is not a time zone"
  })
  void refusesWhatCannotRun(String expression, String zone, String message) {
    assertThatThrownBy(() -> CronSchedule.of(new Task.Cron(expression, zone)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message);
  }
}
