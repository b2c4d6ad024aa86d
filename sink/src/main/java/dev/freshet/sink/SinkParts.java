package dev.freshet.sink;

import dev.freshet.sink.warehouse.Warehouse;
import java.time.Clock;

/** What the sink's threads share. */
record SinkParts(
    SinkKafka kafka,
    Warehouse warehouse,
    Ledger ledger,
    Troubles troubles,
    Waiters waiters,
    Duty duty,
    Clock clock) {
  /** For threads whose troubles end with them. */
  SinkParts withOwnTroubles() {
    return new SinkParts(kafka, warehouse, ledger, new Troubles(clock), waiters, duty, clock);
  }
}
