package dev.freshet.connectors.postgres;

import dev.freshet.connectors.postgres.PgTable.Partition;
import dev.freshet.connectors.postgres.PgTable.PgColumn;
import dev.freshet.schemas.StoredJson;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * What a table was when we last knew our copy to be right. Some DDL changes rows without logging
 * them, and comparing fingerprints finds that, also when it ran while capture did not.
 *
 * @param entry the table's entry in the publication
 * @param columns the captured ones, by number
 * @param partitions each one's file, by oid
 */
record Fingerprint(
    long oid, long entry, Map<Integer, Captured> columns, long file, Map<Long, Long> partitions) {
  static final StoredJson<Fingerprint> FORMAT =
      new StoredJson<>("A table's fingerprint", Fingerprint.class, 1);

  /** A column. Its version changes when it is altered. */
  record Captured(String type, String version) {}

  static Fingerprint of(PgTable table, List<PgColumn> captured, long entry) {
    Map<Integer, Captured> columns = new HashMap<>();
    captured.forEach(it -> columns.put(it.number(), new Captured(it.typeId(), it.version())));
    return new Fingerprint(table.oid(), entry, columns, table.file(), partitionsOf(table));
  }

  private static Map<Long, Long> partitionsOf(PgTable table) {
    return table.partitions().stream().collect(Collectors.toMap(Partition::oid, Partition::file));
  }

  boolean isRewritten(PgTable table) {
    return table.file() != file
        || !partitionsOf(table).entrySet().containsAll(partitions.entrySet());
  }

  /** Why the log may have missed changes since, if it may. */
  Optional<String> unloggedChange(Fingerprint now, PgTable table) {
    if (now.oid != oid) {
      return Optional.of("it has been replaced by another of the same name");
    } else if (now.entry != entry) {
      return Optional.of("it has been out of the publication");
    } else if (now.columns.entrySet().stream().anyMatch(this::hasAnotherType)) {
      return Optional.of("a column has another type");
    } else if (now.file != file && !columns.entrySet().containsAll(now.columns.entrySet())) {
      return Optional.of("a column has been added or altered, and the table rewritten");
    } else if (!now.partitions.entrySet().containsAll(partitions.entrySet())) {
      return Optional.of("a partition has been dropped, detached, truncated or rewritten");
    } else if (table.partitions().stream()
        .anyMatch(
            partition -> !partitions.containsKey(partition.oid()) && !partition.bornEmpty())) {
      return Optional.of("a table has been attached to it as a partition");
    }
    return Optional.empty();
  }

  private boolean hasAnotherType(Map.Entry<Integer, Captured> now) {
    Captured before = columns.get(now.getKey());
    return before != null && !before.type().equals(now.getValue().type());
  }
}
