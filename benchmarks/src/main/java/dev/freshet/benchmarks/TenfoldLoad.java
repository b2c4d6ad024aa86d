package dev.freshet.benchmarks;

import java.nio.file.Path;
import java.util.List;

/** One large load against one a tenth its size, which shows whether time grows in step. */
abstract class TenfoldLoad implements Benchmark {
  private final int largeRows;

  record Load(Figure time, Figure peakMemory) {}

  TenfoldLoad(int largeRows) {
    this.largeRows = largeRows;
  }

  abstract Load load(Path folder, int rows) throws Exception;

  @Override
  public final List<Figure> run(Path folder) throws Exception {
    Load small = load(folder.resolve("small"), largeRows / 10);
    Load large = load(folder.resolve("large"), largeRows);
    double ratio = large.time().value() / small.time().value();
    return List.of(
        small.time(),
        large.time(),
        Figure.of("time for ten times the rows", ratio, "times").atMost(12),
        large.peakMemory());
  }
}
