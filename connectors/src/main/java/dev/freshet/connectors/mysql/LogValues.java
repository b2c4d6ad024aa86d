package dev.freshet.connectors.mysql;

import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import dev.freshet.connectors.database.Misfit;
import java.util.Arrays;
import java.util.List;

/** Spells the log's values as the server spells them for a snapshot. */
final class LogValues {
  private static final int FIRST_YEAR = 1900;

  private LogValues() {}

  static Spelling spelling(MySqlType type, Cell cell, Charsets charsets) {
    int scale = cell.scale();
    return switch (type.kind()) {
      case INTEGER -> type.isUnsigned() ? LogValues::unsigned : LogValues::signed;
      case DECIMAL -> (bytes, from, to) -> decimal(bytes, from, to, cell.precision(), scale);
      case YEAR ->
          (bytes, from, to) ->
              bytes[from] == 0 ? "0" : Integer.toString(FIRST_YEAR + (bytes[from] & 0xFF));
      case BIT -> (bytes, from, to) -> Long.toUnsignedString(Cursor.bigEndian(bytes, from, to));
      case FLOAT ->
          (bytes, from, to) ->
              Spelling.floating(Float.intBitsToFloat((int) Cursor.littleEndian(bytes, from, to)));
      case DOUBLE ->
          (bytes, from, to) ->
              Spelling.floating(Double.longBitsToDouble(Cursor.littleEndian(bytes, from, to)));
      case TEXT -> charsets.of(type)::decode;
      case ENUM -> choice(labels(type, cell, charsets));
      case SET -> choices(labels(type, cell, charsets));
      case BYTES, UNKNOWN -> binary(cell.precision());
      case DATE -> Temporals::date;
      case TIME -> (bytes, from, to) -> Temporals.time(bytes, from, to, scale);
      case DATETIME -> (bytes, from, to) -> Temporals.dateTime(bytes, from, to, scale);
      case TIMESTAMP -> (bytes, from, to) -> Temporals.timestamp(bytes, from, to, scale);
      case JSON -> BinaryJson::spell;
      case VECTOR -> Spelling::vector;
    };
  }

  static String signed(byte[] bytes, int from, int to) {
    int unused = Long.SIZE - Byte.SIZE * (to - from);
    return Long.toString(Cursor.littleEndian(bytes, from, to) << unused >> unused);
  }

  static String unsigned(byte[] bytes, int from, int to) {
    return Long.toUnsignedString(Cursor.littleEndian(bytes, from, to));
  }

  static String decimal(byte[] bytes, int from, int to, int precision, int scale) {
    return AbstractRowsEventDataDeserializer.asBigDecimal(
            precision, scale, Arrays.copyOfRange(bytes, from, to))
        .setScale(scale)
        .toPlainString();
  }

  /** The log leaves out the zeros that a BINARY ends in. */
  private static Spelling binary(int paddedTo) {
    return (bytes, from, to) ->
        Spelling.binary(bytes, from, to) + "00".repeat(Math.max(paddedTo - (to - from), 0));
  }

  private static List<String> labels(MySqlType type, Cell cell, Charsets charsets) {
    if (!type.hasDoubtfulLabels()) {
      return type.labels();
    }
    try {
      return cell.labels().stream()
          .map(label -> charsets.of(type).decode(label, 0, label.length))
          .toList();
    } catch (Misfit e) {
      throw new DamagedEventException("has a label that is not text in " + type.charset());
    }
  }

  /** Outside strict mode a wrong label is stored as 0, which reads as an empty string. */
  private static Spelling choice(List<String> labels) {
    return (bytes, from, to) -> {
      int number = (int) Cursor.littleEndian(bytes, from, to);
      return number == 0 ? "" : label(labels, number - 1);
    };
  }

  private static Spelling choices(List<String> labels) {
    return (bytes, from, to) -> {
      StringBuilder text = new StringBuilder();
      for (long bits = Cursor.littleEndian(bytes, from, to); bits != 0; bits &= bits - 1) {
        text.append(text.isEmpty() ? "" : ",")
            .append(label(labels, Long.numberOfTrailingZeros(bits)));
      }
      return text.toString();
    };
  }

  private static String label(List<String> labels, int index) {
    if (index < 0 || index >= labels.size()) {
      throw new Misfit("its label was added with logging off");
    }
    return labels.get(index);
  }
}
