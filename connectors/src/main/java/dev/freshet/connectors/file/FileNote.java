package dev.freshet.connectors.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.connectors.source.ErrorRow;
import dev.freshet.schemas.StoredJson;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What a table remembers of a file.
 *
 * @param version the one that was read last
 * @param loaded the records that the table has from it, which may be of an earlier version
 * @param failed whether nothing of this version has been loaded
 * @param errors its rows in {@code freshet_errors}
 * @param missingSince when the stage was first seen not to have it
 */
record FileNote(
    StagedFile.Version version,
    Loaded loaded,
    boolean failed,
    List<ErrorRow> errors,
    Optional<Instant> missingSince) {

  static final StoredJson<FileNote> FORMAT = new StoredJson<>("A file's note", FileNote.class, 1);

  /**
   * Enough to recognize the loaded records in a file that has been touched, has grown, or has had
   * its bad records mended or removed.
   *
   * @param digest of the records that were not rejected, in order
   * @param rejected their numbers, from 1
   */
  record Loaded(long records, long digest, List<Long> rejected) {
    static final Loaded NOTHING = new Loaded(0, Digest.START, List.of());
  }

  FileNote withErrors(List<ErrorRow> rows) {
    return new FileNote(version, loaded, failed, rows, missingSince);
  }

  FileNote withMissingSince(Optional<Instant> since) {
    return new FileNote(version, loaded, failed, errors, since);
  }

  String encode() {
    return new String(FORMAT.encode(this), UTF_8);
  }

  static FileNote decode(String text) {
    return FORMAT.decode(text.getBytes(UTF_8));
  }
}
