package dev.freshet.connectors.kafka;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Copies values into arrays that are used again, since a topic's records have few lengths. */
final class PassingCopies {
  private static final int KEPT_ARRAYS = 128;
  private static final int LONGEST_KEPT = 16 * 1024;

  private final byte[] @Nullable [] byLength = new byte[KEPT_ARRAYS][];

  /** The copy is good until the next call. */
  byte[] of(ByteBuffer value) {
    int length = value.remaining();
    byte[] copy = byLength[length % KEPT_ARRAYS];
    if (copy == null || copy.length != length) {
      copy = new byte[length];
      byLength[length % KEPT_ARRAYS] = length <= LONGEST_KEPT ? copy : null;
    }
    value.get(value.position(), copy);
    return copy;
  }
}
