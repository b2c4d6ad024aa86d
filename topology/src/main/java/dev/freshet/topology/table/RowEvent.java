package dev.freshet.topology.table;

import dev.freshet.schemas.row.ByteReader;
import dev.freshet.schemas.row.ByteWriter;
import dev.freshet.schemas.row.OrderedIntegers;
import dev.freshet.schemas.row.Row;

/**
 * One change of a key, as a history table sees it.
 *
 * @param arrival orders the changes of a table on this worker
 * @param row the new row, or the last one if {@code present} is false
 */
record RowEvent(long arrival, long transaction, long commitMicros, boolean present, Row row) {
  /** A row that was there before its history table. It sorts first, and is in no transaction. */
  static RowEvent heldBefore(Row row, long micros) {
    return new RowEvent(-1, Long.MIN_VALUE, micros, true, row);
  }

  RowEvent with(Row other) {
    return new RowEvent(arrival, transaction, commitMicros, present, other);
  }

  void writeTo(ByteWriter out) {
    OrderedIntegers.write(out, arrival);
    out.writeSigned(transaction)
        .writeSigned(commitMicros)
        .writeByte(present ? 1 : 0)
        .write(row.bytes());
  }

  static RowEvent readFrom(ByteReader in) {
    return new RowEvent(
        OrderedIntegers.readLong(in),
        in.readSigned(),
        in.readSigned(),
        in.readByte() == 1,
        Row.wrap(in.readRest()));
  }
}
