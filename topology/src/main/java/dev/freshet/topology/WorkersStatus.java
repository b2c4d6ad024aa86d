package dev.freshet.topology;

import java.util.Optional;

/**
 * The workers of this process.
 *
 * @param workers how many of them are at work here
 * @param standbys of how many other workers a copy of the state is kept here
 * @param consumerLag records of the change log and the exchange that they have not read
 * @param stateBytes the size of their RocksDB files, and of the standbys'
 * @param trouble why they have stopped, or are being started again
 */
public record WorkersStatus(
    Phase phase,
    int workers,
    int standbys,
    long consumerLag,
    long stateBytes,
    Optional<String> trouble) {
  /** Of two processes together, in the worse of their phases. */
  public WorkersStatus plus(WorkersStatus other) {
    return new WorkersStatus(
        phase == Phase.RUNNING || other.phase == Phase.FAILED ? other.phase : phase,
        workers + other.workers,
        standbys + other.standbys,
        consumerLag + other.consumerLag,
        stateBytes + other.stateBytes,
        trouble.or(other::trouble));
  }

  /** Where the workers are in their life. */
  public enum Phase {
    /** Joining the group, or restoring state from its changelog. */
    STARTING,
    RUNNING,
    /** Stopped by a fault. They are started again after a pause. */
    FAILED
  }
}
