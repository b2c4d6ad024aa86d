package dev.freshet.benchmarks.race;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Writes the results of the races so far to {@code results.json}, and draws them in {@code
 * chart.svg}.
 */
public final class Scoreboard {
  private final Path folder;
  private final List<Result> results = new ArrayList<>();

  public Scoreboard(Path folder) {
    this.folder = folder;
  }

  void record(Collection<Result> more) throws IOException {
    results.addAll(more);
    Files.createDirectories(folder);
    new ObjectMapper()
        .writerWithDefaultPrettyPrinter()
        .writeValue(folder.resolve("results.json").toFile(), results);
    Files.writeString(folder.resolve("chart.svg"), Chart.of(results));
  }
}
