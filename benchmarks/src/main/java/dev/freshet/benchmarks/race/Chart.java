package dev.freshet.benchmarks.race;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Each workload's times as bars, in SVG. Every workload has a scale of its own. */
final class Chart {
  private static final int WIDTH = 720;
  private static final int BARS_FROM = 130;
  private static final int LONGEST_BAR = 440;
  private static final int ROW = 22;

  private final StringBuilder shapes = new StringBuilder();
  private int y = 28;

  private Chart() {}

  static String of(List<Result> results) {
    Chart chart = new Chart();
    chart.text(16, "", "Seconds for Debezium JSON events to reach the result. Shorter is better.");
    results.stream()
        .filter(Result::correct)
        .collect(Collectors.groupingBy(Result::workload, LinkedHashMap::new, Collectors.toList()))
        .forEach(chart::workload);
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" role="img"
          font-family="system-ui, sans-serif" font-size="13" fill="#1f2933">
        <title>Freshet beside its peers</title>
        <rect width="%1$d" height="%2$d" rx="8" fill="#ffffff"/>
        %3$s</svg>
        """
        .formatted(WIDTH, chart.y + 20, chart.shapes);
  }

  private void workload(String name, List<Result> results) {
    y += ROW + 12;
    text(16, " font-weight=\"700\" font-size=\"15\"", name);
    double slowest = results.stream().mapToDouble(Result::seconds).max().orElseThrow();
    for (Result result : results) {
      y += ROW;
      boolean isOurs = result.engine().equals(Engine.FRESHET.label());
      String weight = isOurs ? " font-weight=\"700\"" : "";
      int length = (int) Math.round(LONGEST_BAR * result.seconds() / slowest);
      text(16, weight, result.engine());
      shapes.append(
          "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"15\" rx=\"2\" fill=\"%s\"/>\n"
              .formatted(BARS_FROM, y - 12, length, isOurs ? "#0b7285" : "#b6c2cd"));
      text(
          BARS_FROM + length + 8,
          weight,
          String.format(
              Locale.ROOT, "%.1f s, %,.0f MiB", result.seconds(), result.peakResidentMegabytes()));
    }
  }

  private void text(int x, String attributes, String text) {
    shapes.append("<text x=\"%d\" y=\"%d\"%s>%s</text>\n".formatted(x, y, attributes, text));
  }
}
