package dev.freshet.topology.table;

import dev.freshet.schemas.row.ByteReader;
import dev.freshet.schemas.row.ByteWriter;
import dev.freshet.topology.flow.OperatorState;

/** What a {@link Sequence} knows besides its rows. */
final class SequenceNote {
  long arrivals;
  long births;
  int appliedOfBatch;
  int snapshot;
  boolean inSnapshot;
  boolean emptyBeforeSnapshot;

  SequenceNote(OperatorState state) {
    state.note().ifPresent(this::readFrom);
  }

  private void readFrom(ByteReader in) {
    arrivals = in.readUnsigned();
    births = in.readUnsigned();
    appliedOfBatch = in.readInt();
    snapshot = in.readInt();
    inSnapshot = in.readByte() == 1;
    emptyBeforeSnapshot = in.readByte() == 1;
  }

  void save(OperatorState state) {
    ByteWriter out = new ByteWriter().writeUnsigned(arrivals).writeUnsigned(births);
    out.writeUnsigned(appliedOfBatch).writeUnsigned(snapshot);
    state.setNote(out.writeByte(inSnapshot ? 1 : 0).writeByte(emptyBeforeSnapshot ? 1 : 0));
  }
}
