package dev.freshet.state;

import dev.freshet.schemas.row.ByteReader;
import dev.freshet.schemas.row.ByteWriter;
import java.util.function.Predicate;

/** A {@link GroupMap} of items and how many copies there are of each. */
public final class Bag implements Scannable {
  private final GroupMap items;
  private long copies;

  /** An empty bag. The arguments are those of a {@link GroupMap}. */
  public Bag(Store store, byte[] ownerKey, int slot) {
    items = new GroupMap(store, ownerKey, slot);
  }

  public void readFrom(ByteReader in) {
    copies = in.readSigned();
    items.readFrom(in);
  }

  public void writeTo(ByteWriter out) {
    items.writeTo(out.writeSigned(copies));
  }

  /** Adds copies of an item, or takes some away, and returns how many there were before. */
  public long add(byte[] item, long weight) {
    byte[] value = items.get(item);
    long before = value == null ? 0 : new ByteReader(value).readSigned();
    copies += weight;
    if (value == null) {
      items.insert(item, value(weight));
    } else if (before + weight == 0) {
      items.remove(item);
    } else {
      items.replace(item, value(before + weight));
    }
    return before;
  }

  /** The copies of all items together. */
  public long copies() {
    return copies;
  }

  public boolean isEmpty() {
    return items.isEmpty();
  }

  @Override
  public void scan(KeyRange range, Direction direction, Predicate<Entry> visitor) {
    items.scan(range, direction, visitor);
  }

  public static long copiesOf(Entry entry) {
    return new ByteReader(entry.value()).readSigned();
  }

  private static byte[] value(long copies) {
    return new ByteWriter(10).writeSigned(copies).toArray();
  }
}
