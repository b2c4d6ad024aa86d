package dev.freshet.benchmarks.race;

import dev.freshet.benchmarks.Benchmark;
import dev.freshet.benchmarks.Benchmarks;
import dev.freshet.benchmarks.Figure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * Freshet beside its peers on one workload: one engine at a time, in alternation, on the same
 * topics.
 */
public final class Race implements Benchmark {
  static final String ORDERS = "orders";
  static final String CUSTOMERS = "customers";

  /** Who takes part, how often, and over how many events of orders. */
  public record Options(List<Engine> engines, int runs, int events) {}

  private final Workload workload;
  private final Options options;
  private final Scoreboard scoreboard;

  public Race(Workload workload, Options options, Scoreboard scoreboard) {
    this.workload = workload;
    this.options = options;
    this.scoreboard = scoreboard;
  }

  @Override
  public List<Figure> run(Path folder) throws Exception {
    Map<Engine, List<Result>> runs = new EnumMap<>(Engine.class);
    try (Track track = new Track(folder, options.events())) {
      for (int round = 1; round <= options.runs(); round++) {
        for (Engine engine : options.engines()) {
          Result result =
              time(engine, track, workload, folder.resolve(engine.label() + "-" + round));
          System.err.println(result + ", run " + round);
          runs.computeIfAbsent(engine, absent -> new ArrayList<>()).add(result);
        }
      }
    }
    Map<Engine, Result> medians = new EnumMap<>(Engine.class);
    runs.forEach((engine, results) -> medians.put(engine, Result.medianOf(results)));
    medians.values().forEach(System.out::println);
    scoreboard.record(medians.values());
    medians.values().removeIf(result -> !result.correct());
    if (options.engines().contains(Engine.FRESHET) && !medians.containsKey(Engine.FRESHET)) {
      throw new IllegalStateException("Freshet's result is wrong. See " + folder);
    }
    return ratios(medians);
  }

  /** The folder's name is the run's. It is removed unless the result is wrong. */
  static Result time(Engine engine, Track track, Workload workload, Path folder) throws Exception {
    Runner.Heat heat =
        new Runner.Heat(
            track, workload, folder.getFileName().toString(), Files.createDirectories(folder));
    long served = track.bytesServed();
    Result result;
    try (Runner runner = engine.start(heat)) {
      while (track.bytesServed() == served) {
        if (!runner.usage().process().isAlive()) {
          throw new IllegalStateException(engine.label() + " has stopped. See " + folder);
        }
        Thread.sleep(10);
      }
      long started = System.nanoTime();
      double cpuBefore = runner.usage().cpuSeconds();
      Runner.Finish finish = runner.finish();
      result =
          new Result(
              workload.label(),
              engine.label(),
              (finish.nanoTime() - started) / 1e9,
              finish.cpuSeconds() - cpuBefore,
              (double)
                  runner
                      .usage()
                      .peakResidentMegabytes()
                      .orElseThrow(
                          () ->
                              new IllegalStateException(
                                  engine.label() + " has stopped. See " + folder)),
              finish.correct());
    }
    track.clear();
    if (result.correct()) {
      Benchmarks.delete(folder);
    }
    return result;
  }

  private List<Figure> ratios(Map<Engine, Result> correct) {
    Result ours = correct.remove(Engine.FRESHET);
    List<Figure> figures = new ArrayList<>();
    if (ours == null) {
      return figures;
    }
    correct.forEach(
        (engine, theirs) -> {
          Figure speed =
              Figure.of(
                  "throughput against " + engine.label(),
                  theirs.seconds() / ours.seconds(),
                  "times");
          figures.add(
              switch (engine) {
                case FLINK -> speed.atLeast(2);
                case STREAMS_DSL -> speed.atLeast(3);
                case FLINK_TRUSTING -> workload == Workload.JOIN ? speed.atLeast(1) : speed;
                case FRESHET, FLOOR -> speed;
              });
          if (engine == Engine.FLINK) {
            figures.add(
                Figure.of(
                        "memory against flink",
                        ours.peakResidentMegabytes() / theirs.peakResidentMegabytes(),
                        "times")
                    .atMost(1));
          }
        });
    return figures;
  }
}
