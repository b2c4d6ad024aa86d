package dev.freshet.benchmarks;

import java.util.Locale;
import java.util.Optional;

/** A measured value, and the goal that it is held to if it has one. */
public record Figure(String name, double value, String unit, Optional<Goal> goal) {
  public record Goal(boolean isFloor, double limit) {
    boolean isMetBy(double value) {
      return isFloor ? value >= limit : value <= limit;
    }
  }

  public static Figure of(String name, double value, String unit) {
    return new Figure(name, value, unit, Optional.empty());
  }

  public Figure atLeast(double limit) {
    return new Figure(name, value, unit, Optional.of(new Goal(true, limit)));
  }

  public Figure atMost(double limit) {
    return new Figure(name, value, unit, Optional.of(new Goal(false, limit)));
  }

  Figure qualified(String qualifier) {
    return new Figure(name + ", " + qualifier, value, unit, goal);
  }

  boolean missesItsGoal() {
    return goal.filter(each -> !each.isMetBy(value)).isPresent();
  }

  @Override
  public String toString() {
    String verdict =
        goal.map(
                each ->
                    "%s %s: %s"
                        .formatted(
                            each.isFloor() ? "at least" : "at most",
                            format(each.limit()),
                            each.isMetBy(value) ? "met" : "MISSED"))
            .orElse("");
    return "  %-58s %10s %-8s %s".formatted(name, format(value), unit, verdict).stripTrailing();
  }

  private static String format(double number) {
    return String.format(
        Locale.ROOT, number >= 100 ? "%,.0f" : number >= 10 ? "%.1f" : "%.2f", number);
  }
}
