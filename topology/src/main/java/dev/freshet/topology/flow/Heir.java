package dev.freshet.topology.flow;

/** An operator that takes over the state of its table's predecessor. */
@FunctionalInterface
public interface Heir {
  /**
   * It is called as one of the successor's empty epochs opens, with the predecessor at rest, and
   * repeated until it returns true.
   */
  boolean inherit(Epoch epoch, Budget budget);
}
