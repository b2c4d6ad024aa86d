package dev.freshet.connectors.source;

import dev.freshet.schemas.plan.Table;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a {@link Source} is to read, and from where.
 *
 * @param toSnapshot those of the tables that have had no snapshot, or need another
 * @param position the last one given to the {@link SourceLog}, or empty at first
 * @param notes what {@link SourceLog#note} has kept
 * @param heartbeat how often an idle source should call {@link SourceLog#caughtUpTo}
 */
public record Assignment(
    List<Table> tables,
    List<Table> toSnapshot,
    Optional<String> position,
    Map<String, String> notes,
    Duration heartbeat,
    Tenure tenure,
    Clock clock) {
  public Assignment {
    tables = List.copyOf(tables);
    toSnapshot = List.copyOf(toSnapshot);
    notes = Map.copyOf(notes);
  }
}
