package dev.freshet.state;

import dev.freshet.schemas.row.Placement;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The latest values of the keys that were written last, in a fixed number of bytes. It may forget
 * any key, and never gives an outdated value.
 *
 * <p>Entries follow one another in a ring of large arrays, so the collector has nothing to trace.
 * An index has a bucket of slots for each hash.
 */
final class RecentWrites {
  private static final int SEGMENT_BYTES = 128 * 1024;
  private static final int LARGEST_ENTRY = 4096;
  private static final int LENGTHS_BYTES = 2 * Short.BYTES;

  /** As many as the processor fetches at once. */
  private static final int BUCKET_SLOTS = 8;

  private static final int RING_BYTES_PER_SLOT = 64;
  private static final int POSITION_BITS = 48;
  private static final long LAST_POSITION = (1L << POSITION_BITS) - 1;

  private final byte[] @Nullable [] segments;

  /** A slot is a tag from the key's hash, above the entry's position. Tags in a bucket differ. */
  private final long[] slots;

  /** Positions count all bytes ever written. Those below the oldest are overwritten. */
  private long oldest = SEGMENT_BYTES;

  private long next = SEGMENT_BYTES;

  @SuppressWarnings("UnusedVariable") // Storing it keeps the compiler from dropping the prefetch.
  private long fetched;

  RecentWrites(long bytes) {
    long ringBytes = bytes / (RING_BYTES_PER_SLOT + Long.BYTES) * RING_BYTES_PER_SLOT;
    segments = new byte[Math.toIntExact(Math.max(2, ringBytes / SEGMENT_BYTES))][];
    slots = new long[segments.length * (SEGMENT_BYTES / RING_BYTES_PER_SLOT)];
  }

  /**
   * Has the processor fetch what {@link #get} or {@link #put} will need for some keys. In a loop
   * this plain, it waits for memory once for many keys and not once for each.
   */
  void prefetch(List<byte[]> keys) {
    int[] buckets = new int[keys.size()];
    for (int i = 0; i < buckets.length; i++) {
      buckets[i] = bucketOf(hash(keys.get(i)));
    }
    for (int first : buckets) {
      fetched ^= slots[first] ^ slots[first + BUCKET_SLOTS - 1];
    }
  }

  byte @Nullable [] get(byte[] key) {
    long position = slots[slotFor(hash(key))] & LAST_POSITION;
    if (position < oldest) {
      return null;
    }
    byte[] segment = segmentAt(position);
    ByteBuffer lengths = ByteBuffer.wrap(segment);
    int start = (int) (position % SEGMENT_BYTES);
    int keyStart = start + LENGTHS_BYTES;
    int valueStart = keyStart + lengths.getShort(start);
    int end = valueStart + lengths.getShort(start + Short.BYTES);
    return Arrays.equals(segment, keyStart, valueStart, key, 0, key.length)
        ? Arrays.copyOfRange(segment, valueStart, end)
        : null;
  }

  void put(byte[] key, byte[] value) {
    int size = LENGTHS_BYTES + key.length + value.length;
    if (size > LARGEST_ENTRY) {
      forget(key);
      return;
    }
    if (next % SEGMENT_BYTES + size >= SEGMENT_BYTES) {
      startSegment();
    }
    byte[] segment = segmentAt(next);
    int start = (int) (next % SEGMENT_BYTES);
    ByteBuffer.wrap(segment, start, LENGTHS_BYTES)
        .putShort((short) key.length)
        .putShort((short) value.length);
    System.arraycopy(key, 0, segment, start + LENGTHS_BYTES, key.length);
    System.arraycopy(value, 0, segment, start + size - value.length, value.length);
    long hash = hash(key);
    slots[slotFor(hash)] = tag(hash) | next;
    next += size;
  }

  void forget(byte[] key) {
    long hash = hash(key);
    int slot = slotFor(hash);
    if (tag(slots[slot]) == tag(hash)) {
      slots[slot] = tag(hash);
    }
  }

  void forgetAll() {
    oldest = next;
  }

  private void startSegment() {
    next += SEGMENT_BYTES - next % SEGMENT_BYTES;
    oldest = Math.max(oldest, next - (segments.length - 1L) * SEGMENT_BYTES);
    if (next > LAST_POSITION - SEGMENT_BYTES) {
      Arrays.fill(slots, 0);
      next = SEGMENT_BYTES;
      oldest = SEGMENT_BYTES;
    }
  }

  /** The first slot of its bucket that has a hash's tag, or else the one with the oldest entry. */
  private int slotFor(long hash) {
    int first = bucketOf(hash);
    int eldest = first;
    for (int slot = first; slot < first + BUCKET_SLOTS; slot++) {
      if (tag(slots[slot]) == tag(hash)) {
        return slot;
      } else if ((slots[slot] & LAST_POSITION) < (slots[eldest] & LAST_POSITION)) {
        eldest = slot;
      }
    }
    return eldest;
  }

  /** Where a hash's bucket starts. */
  private int bucketOf(long hash) {
    int buckets = slots.length / BUCKET_SLOTS;
    return (int) (((hash & 0xFFFF_FFFFL) * buckets) >>> Integer.SIZE) * BUCKET_SLOTS;
  }

  private byte[] segmentAt(long position) {
    int index = (int) (position / SEGMENT_BYTES % segments.length);
    byte[] segment = segments[index];
    if (segment == null) {
      segment = new byte[SEGMENT_BYTES];
      segments[index] = segment;
    }
    return segment;
  }

  private static long hash(byte[] key) {
    long hash = Placement.hash(key, 0, key.length);
    return hash ^ (hash >>> Integer.SIZE);
  }

  private static long tag(long hashOrSlot) {
    return hashOrSlot & ~LAST_POSITION;
  }
}
