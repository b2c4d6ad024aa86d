package dev.freshet.state;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A database with a copy of its latest writes on the heap. What changes tends to change again, and
 * RocksDB takes ten times as long to find it. Nothing else may write to the database meanwhile.
 */
public final class CachedDatabase implements Database {
  private final Database database;
  private final RecentWrites recent;

  public CachedDatabase(Database database, long cacheBytes) {
    this.database = database;
    this.recent = new RecentWrites(cacheBytes);
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    byte[] value = recent.get(key);
    return value == null ? database.get(key) : value;
  }

  @Override
  public List<byte @Nullable []> getAll(List<byte[]> keys) {
    return database.getAllExcept(keys, recent::get);
  }

  @Override
  public void scan(KeyRange range, Direction direction, Predicate<Entry> visitor) {
    database.scan(range, direction, visitor);
  }

  @Override
  public void write(Consumer<Writes> writes) {
    try {
      database.write(batch -> writes.accept(new Copying(batch)));
    } catch (RuntimeException e) {
      recent.forgetAll();
      throw e;
    }
  }

  private final class Copying implements Writes {
    private final Writes batch;

    Copying(Writes batch) {
      this.batch = batch;
    }

    @Override
    public void put(byte[] key, byte[] value) {
      batch.put(key, value);
      recent.put(key, value);
    }

    @Override
    public void delete(byte[] key) {
      batch.delete(key);
      recent.forget(key);
    }

    @Override
    public void discard(KeyRange range) {
      batch.discard(range);
      recent.forgetAll();
    }
  }
}
