package dev.freshet.state;

import dev.freshet.schemas.row.Placement;
import java.nio.ByteBuffer;
import java.util.Arrays;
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

  private final @Nullable ByteBuffer[] segments;

  /** A slot is a tag from the key's hash, above the entry's position. Tags in a bucket differ. */
  private final long[] slots;

  /** Positions count all bytes ever written. Those below the oldest are overwritten. */
  private long oldest = SEGMENT_BYTES;

  private long next = SEGMENT_BYTES;

  RecentWrites(long bytes) {
    long ringBytes = bytes / (RING_BYTES_PER_SLOT + Long.BYTES) * RING_BYTES_PER_SLOT;
    segments = new ByteBuffer[Math.toIntExact(Math.max(2, ringBytes / SEGMENT_BYTES))];
    slots = new long[segments.length * (SEGMENT_BYTES / RING_BYTES_PER_SLOT)];
  }

  byte @Nullable [] get(byte[] key) {
    long position = slots[slotFor(hash(key))] & LAST_POSITION;
    if (position < oldest) {
      return null;
    }
    ByteBuffer segment = segmentAt(position);
    int start = (int) (position % SEGMENT_BYTES);
    int keyStart = start + LENGTHS_BYTES;
    int valueStart = keyStart + segment.getShort(start);
    int end = valueStart + segment.getShort(start + Short.BYTES);
    byte[] bytes = segment.array();
    return Arrays.equals(bytes, keyStart, valueStart, key, 0, key.length)
        ? Arrays.copyOfRange(bytes, valueStart, end)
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
    ByteBuffer segment = segmentAt(next);
    int start = (int) (next % SEGMENT_BYTES);
    segment.putShort(start, (short) key.length).putShort(start + Short.BYTES, (short) value.length);
    System.arraycopy(key, 0, segment.array(), start + LENGTHS_BYTES, key.length);
    System.arraycopy(value, 0, segment.array(), start + size - value.length, value.length);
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
    int first = (int) ((hash & 0xFFFF_FFFFL) * (slots.length / BUCKET_SLOTS) >>> 32) * BUCKET_SLOTS;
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

  private ByteBuffer segmentAt(long position) {
    int index = (int) (position / SEGMENT_BYTES % segments.length);
    ByteBuffer segment = segments[index];
    if (segment == null) {
      segment = ByteBuffer.allocate(SEGMENT_BYTES);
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
