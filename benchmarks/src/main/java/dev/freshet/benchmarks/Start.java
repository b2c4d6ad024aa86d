package dev.freshet.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** From the command {@code demo} to its first rows, three times. */
final class Start implements Benchmark {
  private static final int RUNS = 3;

  @Override
  public List<Figure> run(Path folder) throws Exception {
    double[] seconds = new double[RUNS];
    for (int run = 0; run < RUNS; run++) {
      seconds[run] = secondsToFirstRows(Files.createDirectory(folder.resolve("run-" + run)));
    }
    double first = seconds[0];
    Arrays.sort(seconds);
    return List.of(
        Figure.of("first run", first, "s"), Figure.of("median", seconds[RUNS / 2], "s").atMost(15));
  }

  private static double secondsToFirstRows(Path folder) throws Exception {
    Path log = folder.resolve("freshet.log");
    long began = System.nanoTime();
    Process demo = Product.launch(folder, "demo", "--duration", "1s");
    while (demo.isAlive() && !Files.readString(log).contains("First rows")) {
      Thread.sleep(20);
    }
    double seconds = (System.nanoTime() - began) / 1e9;
    if (demo.waitFor() != 0) {
      throw new IllegalStateException("The demo failed. See " + log);
    }
    return seconds;
  }
}
