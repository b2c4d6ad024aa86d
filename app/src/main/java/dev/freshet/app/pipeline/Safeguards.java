package dev.freshet.app.pipeline;

import dev.freshet.app.common.FailedException;
import dev.freshet.app.common.Units;
import dev.freshet.app.status.Alert;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches what the pipeline stands on: Kafka, its topics and the local disk. When a topic is lost
 * that nothing can replace, it halts this process's work, so that the warehouse keeps its last
 * whole epoch and the sources keep their logs.
 */
final class Safeguards implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Safeguards.class);
  private static final long INTERVAL_SECONDS = 3;

  /** RocksDB, DuckDB and the embedded broker each write files of up to this size. */
  private static final long LEAST_FREE_BYTES = 128L << 20;

  private final TopicWatch topics;
  private final File disk;
  private final String process;
  private final Runnable halt;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "freshet-safeguards"));
  private volatile List<Alert> ofKafka = List.of();
  private volatile @Nullable String damage;

  Safeguards(TopicWatch topics, Path localData, String process, Runnable halt) {
    this.topics = topics;
    this.disk = localData.toFile();
    this.process = process;
    this.halt = halt;
    var unused = thread.scheduleWithFixedDelay(this::look, 0, INTERVAL_SECONDS, TimeUnit.SECONDS);
  }

  List<Alert> alerts() {
    List<Alert> alerts = new ArrayList<>(ofKafka);
    long free = disk.getUsableSpace();
    if (free < LEAST_FREE_BYTES && disk.getTotalSpace() > 0) {
      alerts.add(
          new Alert(
              Alert.Name.DISK_FULL,
              process,
              "The disk of process %s is full, or nearly: %s has %s left. Free some space or grow the volume."
                  .formatted(process, disk, Units.bytes(free))));
    }
    return alerts;
  }

  boolean hasHalted() {
    return damage != null;
  }

  void requireIntact() {
    String why = damage;
    if (why != null) {
      throw new FailedException(why);
    }
  }

  private void look() {
    if (hasHalted()) {
      return;
    }
    try {
      TopicWatch.Findings found = topics.look();
      ofKafka = found.alerts();
      if (found.damage().isPresent()) {
        damage = found.damage().get();
        LOG.error("{}", damage);
        halt.run();
      }
    } catch (RuntimeException e) {
      LOG.debug("The topics were not checked this time", e);
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
