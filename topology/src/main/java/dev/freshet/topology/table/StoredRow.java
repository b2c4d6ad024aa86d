package dev.freshet.topology.table;

import dev.freshet.schemas.row.ByteReader;
import dev.freshet.schemas.row.ByteWriter;
import dev.freshet.schemas.row.Row;
import dev.freshet.schemas.type.Bytes;
import dev.freshet.state.Entry;
import dev.freshet.topology.flow.OperatorState;

/**
 * What {@link Sequence} keeps for a key. In a table with no key the whole row is the key.
 *
 * @param copies 0 for a deleted row that is kept so that an older change cannot bring it back
 * @param faulty whether the row is an error row instead of a row of the table
 * @param snapshot the number of the latest snapshot that had the row
 * @param seen how many copies that snapshot had
 * @param birth tells the row from all others that its table has had, and outlasts updates
 */
record StoredRow(Row row, long copies, boolean faulty, int snapshot, long seen, long birth) {
  static StoredRow decode(byte[] bytes, Row key) {
    ByteReader in = new ByteReader(bytes);
    long copies = in.readUnsigned();
    boolean faulty = in.readByte() == 1;
    int snapshot = in.readInt();
    long seen = in.readUnsigned();
    long birth = in.readUnsigned();
    Row row = in.hasMore() ? Row.wrap(in.readRest()) : key;
    return new StoredRow(row, copies, faulty, snapshot, seen, birth);
  }

  static StoredRow decode(Entry entry, OperatorState state) {
    return decode(entry.value(), Row.wrap(state.entryKey(entry)));
  }

  byte[] encode(Row key, ByteWriter scratch) {
    scratch.clear().writeUnsigned(copies).writeByte(faulty ? 1 : 0);
    scratch.writeUnsigned(snapshot).writeUnsigned(seen).writeUnsigned(birth);
    return (row.equals(key) ? scratch : scratch.write(row.bytes())).drain();
  }

  StoredRow withCopies(long newCopies) {
    return new StoredRow(row, newCopies, faulty, snapshot, seen, birth);
  }

  long visibleCopies() {
    return faulty ? 0 : copies;
  }

  /** Whether the two differ at most in their number of copies, for all that readers can tell. */
  boolean isSameRowAs(StoredRow other) {
    return faulty == other.faulty && birth == other.birth && row.equals(other.row);
  }

  Bytes idOfCopy(long copy) {
    return RowIds.ofBirth(birth, copy);
  }
}
