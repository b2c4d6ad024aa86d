package dev.freshet.benchmarks.race;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** One engine's figures on one workload, from its first record read to its final result. */
public record Result(
    String workload,
    String engine,
    double seconds,
    @JsonProperty("cpu_seconds") double cpuSeconds,
    @JsonProperty("peak_rss_mb") double peakResidentMegabytes,
    boolean correct) {
  /** The medians of several runs, which are correct only if all are. */
  static Result medianOf(List<Result> runs) {
    return new Result(
        runs.get(0).workload,
        runs.get(0).engine,
        median(runs, Result::seconds),
        median(runs, Result::cpuSeconds),
        median(runs, Result::peakResidentMegabytes),
        runs.stream().allMatch(Result::correct));
  }

  private static double median(List<Result> runs, ToDoubleFunction<Result> figure) {
    double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
    return Math.round((sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) * 50) / 100.0;
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "  %-8s %-16s %7.1f s %7.1f s of CPU %6.0f MiB  %s",
        workload,
        engine,
        seconds,
        cpuSeconds,
        peakResidentMegabytes,
        correct ? "correct" : "WRONG");
  }
}
