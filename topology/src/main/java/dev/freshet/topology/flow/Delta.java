package dev.freshet.topology.flow;

import dev.freshet.schemas.row.ByteReader;
import dev.freshet.schemas.row.ByteWriter;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** A row as an operator wants it arranged, key first, with its weight. */
@SuppressWarnings("ArrayRecordComponent") // Deltas are ordered by BY_BYTES, and never hashed.
public record Delta(byte[] bytes, long weight) {
  static final Comparator<Delta> BY_BYTES = (a, b) -> Arrays.compareUnsigned(a.bytes, b.bytes);

  void writeTo(ByteWriter out) {
    out.writeSized(bytes).writeSigned(weight);
  }

  /** What {@link #writeTo} writes, with one copy of the bytes. */
  byte[] toPage() {
    byte[] length = new ByteWriter().writeUnsigned(bytes.length).toArray();
    byte[] tail = new ByteWriter().writeSigned(weight).toArray();
    return ByteBuffer.allocate(length.length + bytes.length + tail.length)
        .put(length)
        .put(bytes)
        .put(tail)
        .array();
  }

  static Delta readFrom(ByteReader in) {
    return new Delta(in.readSized(), in.readSigned());
  }

  /** Roughly what it takes on the heap. */
  int heapBytes() {
    return bytes.length + 48;
  }

  /** Sorts a list in place, sums the weights of equal deltas and drops those that cancel. */
  static void consolidate(List<Delta> deltas) {
    deltas.sort(BY_BYTES);
    int kept = 0;
    for (int i = 0; i < deltas.size(); ) {
      Delta first = deltas.get(i++);
      long weight = first.weight;
      while (i < deltas.size() && Arrays.equals(first.bytes, deltas.get(i).bytes)) {
        weight += deltas.get(i++).weight;
      }
      if (weight != 0) {
        deltas.set(kept++, weight == first.weight ? first : new Delta(first.bytes, weight));
      }
    }
    deltas.subList(kept, deltas.size()).clear();
  }
}
