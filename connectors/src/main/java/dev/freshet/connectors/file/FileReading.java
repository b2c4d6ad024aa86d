package dev.freshet.connectors.file;

import dev.freshet.connectors.source.ErrorRow;
import dev.freshet.connectors.value.Excerpt;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.row.Row;
import dev.freshet.schemas.source.Copy;
import dev.freshet.schemas.source.DeclaredTable;
import dev.freshet.schemas.source.FileFormat;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.file.AccessDeniedException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.LongPredicate;

/** Reads one file to its end, checks every record and decides by ON_ERROR whether it loads. */
final class FileReading {
  static final int MAX_LISTED_ERRORS = 1000;
  private static final int MAX_REMEMBERED_REJECTS = 100_000;
  private static final int MAX_SHOWN_CHARACTERS = 1000;
  private static final int MAX_ROW_BYTES = Records.MAX_CHARACTERS;

  /** Takes the good rows. They count only if the file does not fail. */
  interface Rows {
    void add(Row row) throws IOException;
  }

  private interface Pass<T> {
    T over(Records records) throws IOException;
  }

  private final DeclaredTable declared;
  private final Table table;
  private final Copy copy;
  private final StagedFile file;
  private final List<ErrorRow> faults = new ArrayList<>();
  private long bad;

  FileReading(DeclaredTable declared, Table table, Copy copy, StagedFile file) {
    this.declared = declared;
    this.table = table;
    this.copy = copy;
    this.file = file;
  }

  /**
   * Gives the rows that the table does not have from this file yet.
   *
   * @param modified what METADATA$FILE_LAST_MODIFIED gives
   */
  FileNote read(FileNote.Loaded before, Instant modified, Instant loadTime, Rows rows)
      throws IOException {
    try {
      LongPredicate known =
          before.records() == 0 ? number -> false : pass(records -> recognize(records, before));
      RowBuilder builder = new RowBuilder(declared, copy, file.path(), modified, loadTime);
      FileNote.Loaded loaded = pass(records -> load(records, known, builder, rows));
      return bad > 0 && copy.onError().failsFile(bad, loaded.records())
          ? failure(before, faults.get(0), ", or without such records under ON_ERROR = CONTINUE")
          : success(loaded);
    } catch (BadFileException e) {
      return failure(before, fault(e.line(), String.valueOf(e.getMessage()), ""), "");
    } catch (AccessDeniedException e) {
      return failure(before, fault(0, "It cannot be opened. Let Freshet's user read it.", ""), "");
    }
  }

  private <T> T pass(Pass<T> pass) throws IOException {
    try (InputStream bytes = file.open();
        Reader text = FileText.of(bytes, copy.format())) {
      return pass.over(
          copy.format().layout() instanceof FileFormat.Json
              ? new JsonRecords(text, declared, copy)
              : new CsvRecords(text, declared, copy));
    }
  }

  /** Which record numbers have been loaded before. None, if the file has been rewritten. */
  private static LongPredicate recognize(Records records, FileNote.Loaded before)
      throws IOException {
    Set<Long> rejected = Set.copyOf(before.rejected());
    long accepted = before.records() - rejected.size();
    long withRejectsInPlace = Digest.START;
    long withRejectsRemoved = Digest.START;
    for (long number = 1; number <= before.records() && next(records); number++) {
      long digest = records.digest();
      if (rejected.isEmpty() || !rejected.contains(number)) {
        withRejectsInPlace = Digest.add(withRejectsInPlace, digest);
      }
      if (number <= accepted) {
        withRejectsRemoved = Digest.add(withRejectsRemoved, digest);
      }
    }
    if (withRejectsRemoved == before.digest()) {
      return number -> number <= accepted;
    } else if (withRejectsInPlace == before.digest()) {
      return number -> number <= before.records() && !rejected.contains(number);
    }
    return number -> false;
  }

  private FileNote.Loaded load(Records records, LongPredicate known, RowBuilder builder, Rows rows)
      throws IOException {
    Copy.OnError onError = copy.onError();
    List<Long> rejected = new ArrayList<>();
    long digest = Digest.START;
    long number = 0;
    while ((onError.percent() || bad < onError.limit()) && next(records)) {
      number++;
      Optional<String> reason =
          known.test(number) ? Optional.empty() : convert(records, number, builder, rows);
      if (reason.isPresent() && bad++ < MAX_LISTED_ERRORS) {
        faults.add(fault(records.line(), reason.get(), records.text()));
      }
      if (reason.isPresent() && rejected.size() < MAX_REMEMBERED_REJECTS) {
        rejected.add(number);
      } else {
        digest = Digest.add(digest, records.digest());
      }
    }
    return new FileNote.Loaded(number, digest, rejected);
  }

  private static boolean next(Records records) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new CancellationException("The source has been stopped");
    }
    return records.next();
  }

  private Optional<String> convert(Records records, long number, RowBuilder builder, Rows rows)
      throws IOException {
    builder.start(number);
    Optional<String> reason = records.fill(builder);
    if (reason.isEmpty()) {
      reason = builder.finish();
    }
    if (reason.isPresent()) {
      return reason;
    }
    Row row = builder.row();
    if (row.bytes().length > MAX_ROW_BYTES) {
      return Optional.of("The row is larger than 16 MB. Split it, or leave a column out.");
    }
    // A worker would refuse this row too, but only after the rest of the file had loaded.
    reason = table.published() ? table.limits().violation(table, row) : Optional.empty();
    if (reason.isEmpty()) {
      rows.add(row);
    }
    return reason;
  }

  private FileNote success(FileNote.Loaded loaded) {
    if (bad > faults.size()) {
      String rest = "It has %d more bad records, which are not listed. Mend these first.";
      faults.add(fault(0, rest.formatted(bad - faults.size()), ""));
    }
    return new FileNote(file.version(), loaded, false, faults, Optional.empty());
  }

  private FileNote failure(FileNote.Loaded before, ErrorRow cause, String otherWay) {
    String message = cause.message() + " The file loads once it is mended" + otherWay + ".";
    ErrorRow fault = new ErrorRow(cause.table(), message, cause.rowData());
    return new FileNote(file.version(), before, true, List.of(fault), Optional.empty());
  }

  private ErrorRow fault(long line, String reason, String record) {
    String place =
        "@" + copy.files().stage() + "/" + file.path() + (line > 0 ? ", line " + line : "");
    String sentence = reason.endsWith(".") ? reason : reason + ".";
    return new ErrorRow(
        declared.name().toString(), shown(place + ": " + sentence, 2), shown(record, 1));
  }

  private static String shown(String text, int lengths) {
    return Excerpt.of(text, lengths * MAX_SHOWN_CHARACTERS).replace(FileText.UNDECODABLE, '\uFFFD');
  }
}
