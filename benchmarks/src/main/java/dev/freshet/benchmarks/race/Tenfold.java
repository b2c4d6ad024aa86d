package dev.freshet.benchmarks.race;

import dev.freshet.benchmarks.Benchmark;
import dev.freshet.benchmarks.Figure;
import java.nio.file.Path;
import java.util.List;

/** Freshet on the join with two million events, and with twenty million. */
public final class Tenfold implements Benchmark {
  private final int events;

  public Tenfold(Race.Options options) {
    this.events = options.events();
  }

  @Override
  public List<Figure> run(Path folder) throws Exception {
    Result small = time(folder.resolve("small"), events);
    Result large = time(folder.resolve("large"), 10 * events);
    return List.of(
        Figure.of("time for the events", small.seconds(), "s"),
        Figure.of("time for ten times as many", large.seconds(), "s"),
        Figure.of("ratio", large.seconds() / small.seconds(), "").atMost(12),
        Figure.of("peak resident memory", small.peakResidentMegabytes(), "MiB"),
        Figure.of("with ten times as many", large.peakResidentMegabytes(), "MiB"));
  }

  private static Result time(Path folder, int events) throws Exception {
    try (Track track = new Track(folder, events)) {
      Result result = Race.time(Engine.FRESHET, track, Workload.JOIN, folder.resolve("freshet"));
      if (!result.correct()) {
        throw new IllegalStateException("Freshet's result is wrong. See " + folder);
      }
      return result;
    }
  }
}
