package dev.freshet.benchmarks;

import java.nio.file.Path;
import java.util.List;

/** A measurement of the real product. It throws if a result is wrong, so that no figure counts. */
public interface Benchmark {
  /** Works in a new, empty folder. */
  List<Figure> run(Path folder) throws Exception;
}
