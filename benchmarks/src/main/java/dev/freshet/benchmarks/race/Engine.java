package dev.freshet.benchmarks.race;

import java.util.Locale;

/** The engines of a race, in the order in which they take their turns. */
public enum Engine {
  FRESHET,
  /** Flink SQL, dropping repeated events as Freshet does. */
  FLINK,
  /** Flink SQL, trusting that no event repeats. */
  FLINK_TRUSTING,
  STREAMS_DSL,
  /** It reads and parses the events, and does nothing else. */
  FLOOR;

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public static Engine labelled(String label) {
    return valueOf(label.toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  Runner start(Runner.Heat heat) throws Exception {
    return switch (this) {
      case FRESHET -> new FreshetRunner(heat, Track.PARTITIONS);
      case FLINK -> PeerRunner.of(heat, () -> Flink.start(heat, true));
      case FLINK_TRUSTING -> PeerRunner.of(heat, () -> Flink.start(heat, false));
      case STREAMS_DSL -> PeerRunner.of(heat, () -> StreamsDsl.start(heat));
      case FLOOR -> new PeerRunner(heat, () -> Floor.start(heat), Floor.expected(heat));
    };
  }
}
