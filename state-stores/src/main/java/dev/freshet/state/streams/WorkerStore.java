package dev.freshet.state.streams;

import dev.freshet.state.BufferedStore;
import dev.freshet.state.CachedDatabase;
import dev.freshet.state.PackedChangelog;
import dev.freshet.state.rocks.MemoryBudget;
import dev.freshet.state.rocks.RocksDatabase;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.internals.RecordBatchingStateRestoreCallback;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;
import org.jspecify.annotations.Nullable;

/**
 * A worker's one store, as Kafka Streams sees it. Streams calls {@link #flushCache} just before it
 * commits a transaction and {@link #commit} just after. RocksDB holds committed data only, with the
 * changelog offset that it stands at.
 */
public final class WorkerStore implements StateStore, CachedStateStore<byte[], byte[]> {
  public static final String NAME = "state";

  private static final byte[] OFFSET_KEY = {0, 0};
  private static final long LEAST_BYTES_BETWEEN_SWEEPS = 128L * 1024 * 1024;

  private final MemoryBudget budget;
  private @Nullable RocksDatabase database;
  private PackedChangelog.Restorer restorer = new PackedChangelog.Restorer();
  private @Nullable Active active;

  private record Active(
      BufferedStore store,
      PackedChangelog changelog,
      TaskTransaction transaction,
      Runnable beforeCommit) {}

  WorkerStore(MemoryBudget budget) {
    this.budget = budget;
  }

  /**
   * Starts writing, once the task is restored.
   *
   * @param cacheBytes how much of the heap may hold copies of the latest writes
   * @param beforeCommit saves whatever else must be in the transaction
   */
  public BufferedStore activate(
      TaskTransaction transaction, long cacheBytes, Runnable beforeCommit) {
    BufferedStore store = new BufferedStore(new CachedDatabase(database(), cacheBytes));
    PackedChangelog changelog =
        new PackedChangelog(store, transaction.changelogOf(NAME), LEAST_BYTES_BETWEEN_SWEEPS);
    active = new Active(store, changelog, transaction, beforeCommit);
    return store;
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    database =
        new RocksDatabase(context.stateDir().toPath().resolve("rocksdb").resolve(NAME), budget);
    restorer = new PackedChangelog.Restorer();
    context.register(root, (RecordBatchingStateRestoreCallback) this::restore);
  }

  private void restore(Collection<ConsumerRecord<byte[], byte[]>> records) {
    database()
        .write(
            batch -> {
              for (ConsumerRecord<byte[], byte[]> record : records) {
                if (restorer.apply(record.key(), record.value(), batch)) {
                  batch.put(OFFSET_KEY, encode(record.offset()));
                }
              }
            });
  }

  @Override
  public void flushCache() {
    if (active != null) {
      active.beforeCommit().run();
      active.changelog().logPending();
      active.transaction().fenceNextCommit();
    }
  }

  @Override
  public void commit(Map<TopicPartition, Long> changelogOffsets) {
    // Streams gives no offset for a task that it is about to throw away.
    if (active == null || changelogOffsets.isEmpty() || !active.changelog().isUpToDate()) {
      return;
    }
    long offset = changelogOffsets.values().iterator().next();
    if (offset >= 0 && active.store().pendingBytes() > 0) {
      active.store().commit(batch -> batch.put(OFFSET_KEY, encode(offset)));
    }
  }

  @Override
  public @Nullable Long committedOffset(TopicPartition changelog) {
    byte[] offset = database().get(OFFSET_KEY);
    return offset == null ? null : ByteBuffer.wrap(offset).getLong();
  }

  /** Streams calls this when an active task becomes a standby, or the reverse. */
  @Override
  public void clearCache() {
    active = null;
  }

  @Override
  public void close() {
    active = null;
    RocksDatabase closing = database;
    database = null;
    if (closing != null) {
      closing.close();
    }
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public boolean persistent() {
    return true;
  }

  @Override
  @SuppressWarnings("deprecation") // Streams 4.4 still asks, and else keeps a checkpoint file.
  public boolean managesOffsets() {
    return true;
  }

  @Override
  public boolean isOpen() {
    return database != null;
  }

  @Override
  public boolean setFlushListener(CacheFlushListener<byte[], byte[]> listener, boolean oldValues) {
    return false;
  }

  private RocksDatabase database() {
    return Objects.requireNonNull(database, "The store is closed");
  }

  private static byte[] encode(long offset) {
    return ByteBuffer.allocate(Long.BYTES).putLong(offset).array();
  }
}
