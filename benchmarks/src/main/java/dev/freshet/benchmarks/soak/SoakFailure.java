package dev.freshet.benchmarks.soak;

/** A promise that the pipeline has broken. */
final class SoakFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  SoakFailure(String message) {
    super(message);
  }
}
