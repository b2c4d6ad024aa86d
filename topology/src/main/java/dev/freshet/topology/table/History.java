package dev.freshet.topology.table;

import dev.freshet.schemas.plan.Node;
import dev.freshet.schemas.plan.Succession;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.row.ByteWriter;
import dev.freshet.schemas.row.Row;
import dev.freshet.state.KeyRange;
import dev.freshet.topology.flow.Budget;
import dev.freshet.topology.flow.Columns;
import dev.freshet.topology.flow.Conversion;
import dev.freshet.topology.flow.Epoch;
import dev.freshet.topology.flow.Exchange;
import dev.freshet.topology.flow.Group;
import dev.freshet.topology.flow.Heir;
import dev.freshet.topology.flow.Operator;
import dev.freshet.topology.flow.OperatorId;
import dev.freshet.topology.flow.OperatorState;
import dev.freshet.topology.flow.Outcomes;
import dev.freshet.topology.flow.Receiver;
import dev.freshet.topology.flow.Stage;
import dev.freshet.topology.flow.Wiring;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** SCD2: turns the changes of a source table's keys into versions. */
public final class History implements Operator {
  private final Sequence source;
  private final Wiring wiring;
  private final int[] keyColumns;
  private final Exchange.Inbox inbox;
  private final Receiver output;
  private final boolean isSpliced;
  private final Consumer<Group> versions;

  public History(Table table, Node.History node, Sequence source, Wiring wiring, Receiver output) {
    this.source = source;
    this.wiring = wiring;
    this.keyColumns = Columns.toArray(source.table().key());
    this.inbox = wiring.exchange().inboxOf(wiring.id(), false);
    // An inherited version may hold a value that did not convert.
    this.output =
        table.predecessor().isPresent() ? Outcomes.split(wiring.errors(), output) : output;
    this.isSpliced = source.sequenceBy().isPresent();
    int[] tracked = Columns.toArray(node.tracked());
    this.versions =
        isSpliced
            ? new SplicedVersions(
                    source.sequenceBy().getAsInt(), tracked, wiring.state().store(), this.output)
                ::apply
            : new CommittedVersions(tracked, this.output)::apply;
    source.readers().addHistory(table.id(), this::send);
  }

  private void send(RowEvent event) {
    ByteWriter out = new ByteWriter(event.row().bytes().length + 48);
    event.row().writeColumns(out, keyColumns);
    event.writeTo(out);
    inbox.send(out.toArray(), 0, 1);
  }

  @Override
  public boolean advance(Epoch epoch, Stage input, Budget budget) {
    return Group.forEach(input, keyColumns.length, wiring.state(), budget, versions);
  }

  /** The heirs take over the predecessor's versions, one after the other. */
  public List<Heir> heirs(Succession succession) {
    OperatorState old = wiring.stateOf(succession);
    Conversion conversion = new Conversion(succession);
    if (isSpliced) {
      // It has every change, so the versions are made again.
      Consumer<RowEvent> again = event -> send(event.with(conversion.apply(event.row())));
      return List.of(
          (epoch, budget) ->
              old.sweep(
                  KeyRange.ALL,
                  budget,
                  entry -> SplicedVersions.changesIn(entry, old, keyColumns.length, again)));
    }
    OperatorState oldRows = new OperatorState(old.store(), OperatorId.outputOf(succession.table()));
    return List.of(
        (epoch, budget) ->
            oldRows.sweep(
                KeyRange.ALL,
                budget,
                entry -> inheritIfClosed(Row.wrap(entry.value()), conversion)),
        (epoch, budget) ->
            old.sweep(
                KeyRange.ALL,
                budget,
                entry ->
                    wiring
                        .state()
                        .put(
                            wiring.state().key(old.entryKey(entry)),
                            CommittedVersions.inherit(entry.value(), conversion, output))));
  }

  /**
   * Closes the inherited versions of rows that the source table has lost, as it may have while the
   * predecessor was halted. The rows that it has come as they do to any new table.
   */
  public boolean closeLostRows(Epoch epoch, Budget budget) {
    OperatorState state = wiring.state();
    return isSpliced
        || state.sweep(
            KeyRange.ALL,
            budget,
            entry ->
                CommittedVersions.currentIn(entry.value())
                    .filter(row -> source.find(Row.wrap(state.entryKey(entry))).isEmpty())
                    .ifPresent(
                        row ->
                            send(
                                new RowEvent(
                                    -1,
                                    Long.MIN_VALUE,
                                    Sequence.micros(epoch.time()),
                                    false,
                                    row))));
  }

  private void inheritIfClosed(Row version, Conversion conversion) {
    int validFrom = version.width() - 3;
    Object validTo = version.get(validFrom + 1);
    if (validTo != null) {
      output.accept(version(conversion.apply(version), version.get(validFrom), validTo), 1);
    }
  }

  /** A row of the history table. */
  static Row version(Row row, @Nullable Object validFrom, @Nullable Object validTo) {
    return row.concat(Row.of(validFrom, validTo, validTo == null));
  }
}
