package dev.freshet.connectors.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.connectors.source.Assignment;
import dev.freshet.connectors.source.SourceLog;
import dev.freshet.schemas.StoredJson;
import dev.freshet.schemas.plan.Table;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What a Postgres source keeps beside its position. */
final class Notes {
  private static final String STREAM_KEY = "stream";
  private static final String TABLE_PREFIX = "table/";
  private static final StoredJson<Stream> STREAM =
      new StoredJson<>("A source's slot and publication", Stream.class, 1);

  /** The objects that the position belongs to. */
  record Stream(String slot, String publication, long publicationOid) {}

  private Notes() {}

  static Optional<Stream> stream(Assignment assignment) {
    return read(assignment.notes(), STREAM_KEY).map(STREAM::decode);
  }

  /** The table's own, or the one that it has inherited. */
  static Optional<Fingerprint> fingerprint(Map<String, String> notes, Table table) {
    return read(notes, TABLE_PREFIX + table.founder()).map(Fingerprint.FORMAT::decode);
  }

  static Optional<LoggedColumns> loggedColumns(Map<String, String> notes, Table table) {
    return read(notes, columnsKey(table)).map(LoggedColumns.FORMAT::decode);
  }

  static void keep(SourceLog log, Stream stream) {
    log.note(STREAM_KEY, new String(STREAM.encode(stream), UTF_8));
  }

  static void keep(SourceLog log, Table table, Fingerprint fingerprint) {
    log.note(
        TABLE_PREFIX + table.founder(), new String(Fingerprint.FORMAT.encode(fingerprint), UTF_8));
  }

  static void keep(SourceLog log, Table table, LoggedColumns columns) {
    log.note(columnsKey(table), new String(LoggedColumns.FORMAT.encode(columns), UTF_8));
  }

  static void forgetOtherTables(Assignment assignment, SourceLog log) {
    Set<String> stale = new HashSet<>(assignment.notes().keySet());
    stale.removeIf(key -> !key.startsWith(TABLE_PREFIX));
    for (Table table : assignment.tables()) {
      stale.remove(TABLE_PREFIX + table.founder());
      stale.remove(columnsKey(table));
    }
    stale.forEach(key -> log.note(key, null));
  }

  private static String columnsKey(Table table) {
    return TABLE_PREFIX + table.founder() + "/columns";
  }

  private static Optional<byte[]> read(Map<String, String> notes, String key) {
    return Optional.ofNullable(notes.get(key)).map(text -> text.getBytes(UTF_8));
  }
}
