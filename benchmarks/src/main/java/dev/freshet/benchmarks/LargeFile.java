package dev.freshet.benchmarks;

import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;

/** A CSV file of 2 GB through a 512 MB heap, against one a tenth its size. */
final class LargeFile extends TenfoldLoad {
  private static final int ROWS = 4_000_000;
  private static final int NOTE_BYTES = 235;
  private static final String PIPELINE =
      """
      create table events (id number, amount number(12,2), seen_at timestamp_ntz, note varchar);
      create stage landing url = 'file://./landing';
      copy into events from @landing file_format = (type = csv skip_header = 1);
      """;

  LargeFile() {
    super(ROWS);
  }

  @Override
  Load load(Path folder, int rows) throws Exception {
    Path landing = Files.createDirectories(folder.resolve("pipeline").resolve("landing"));
    Path file = write(folder.resolve("events.csv"), rows);
    String name = String.format(Locale.ROOT, "%,d rows in %.1f GB", rows, Files.size(file) / 1e9);
    try (Product product = new Product(folder, PIPELINE)) {
      product.catchUp();
      Files.move(file, landing.resolve("events.csv"));
      double seconds = Stopwatch.seconds(product::catchUp);
      product.expect(
          "select count(*), sum(id), sum(length(note)) from events",
          Stream.of((long) rows, rows * (rows - 1L) / 2, 2L * NOTE_BYTES * rows)
              .map(n -> BigDecimal.valueOf(n).stripTrailingZeros())
              .toList());
      return new Load(Figure.of(name, seconds, "s"), product.peakMemory());
    }
  }

  private static Path write(Path file, int rows) throws IOException {
    Random random = new Random(1);
    byte[] note = new byte[NOTE_BYTES];
    try (Writer out = Files.newBufferedWriter(file)) {
      out.write("id,amount,seen_at,note\n");
      for (int id = 0; id < rows; id++) {
        random.nextBytes(note);
        out.write(
            id
                + ","
                + random.nextInt(1000)
                + ".25,2026-01-01 12:00:00,"
                + HexFormat.of().formatHex(note)
                + "\n");
      }
    }
    return file;
  }
}
