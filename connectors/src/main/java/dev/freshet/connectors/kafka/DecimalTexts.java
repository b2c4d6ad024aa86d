package dev.freshet.connectors.kafka;

import dev.freshet.connectors.value.Excerpt;
import dev.freshet.schemas.source.DeclaredTable;
import dev.freshet.schemas.source.KafkaSource;
import dev.freshet.schemas.type.DataType;
import dev.freshet.schemas.type.Invalid;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column's decimals from the texts of Debezium events that have no schema. Such a text is
 * digits, or base64 at the column's scale. A few, like {@code 1234} and {@code none}, could be
 * base64 and something else: they are base64 only in a column that has shown base64 before.
 */
final class DecimalTexts {
  private static final String BASE64 = "BASE64";
  private static final String TEXT = "TEXT";

  /** A NUMBER has at most 16 bytes. */
  private static final int MAX_BASE64_LENGTH = 24;

  private static final Pattern NUMBER_OR_WORD =
      Pattern.compile("\\+?[0-9]+([eE]\\+?[0-9]+)?|[A-Z]?[a-z]+|NULL|NONE|TRUE");

  private final String column;
  private final int scale;
  private final boolean scaleIsDeclared;
  private final Habits habits;
  private final Optional<KafkaSource.Decimals> given;
  private @Nullable String shown;

  DecimalTexts(DeclaredTable.Field field, KafkaSource source, Habits habits) {
    this.column = field.name();
    this.scale = field.type().scale();
    this.scaleIsDeclared = !field.type().equals(DataType.INTEGER);
    this.habits = habits;
    this.given = source.decimals();
    this.shown = habits.of(column);
  }

  /** A BigDecimal, an {@link Invalid}, or the text if it is not base64. */
  Object read(String text) {
    if (given.isPresent()) {
      return given.get() == KafkaSource.Decimals.BASE64 ? Meanings.decimal(text, scale) : text;
    } else if (!couldBeBase64(text)) {
      if (text.indexOf('.') >= 0) {
        learn(TEXT);
      }
      return text;
    } else if (BASE64.equals(shown)) {
      return Meanings.decimal(text, scale);
    }
    boolean doubtful = NUMBER_OR_WORD.matcher(text).matches();
    if (doubtful && !Character.isLetter(text.charAt(0))) {
      return text;
    } else if (doubtful || (TEXT.equals(shown) && !text.endsWith("="))) {
      return new Invalid(
          Excerpt.quoted(text) + " is not a number. Mend it, or set DECIMAL_ENCODING = BASE64");
    }
    Object number = Meanings.decimal(text, scale);
    if (!(number instanceof BigDecimal)) {
      return number;
    } else if (!scaleIsDeclared) {
      return new Invalid(
          Excerpt.quoted(text)
              + " is a decimal in base64, which does not say its scale. Declare the source's, as in NUMBER(12,2), or set DECIMAL_ENCODING = BASE64 if it has no decimals");
    }
    learn(BASE64);
    return number;
  }

  /**
   * For the status: the scales that are taken on trust, until DECIMAL_ENCODING vouches for them.
   */
  static List<String> assumptions(KafkaSource source, Map<String, String> habits) {
    if (source.decimals().isPresent() || !habits.containsValue(BASE64)) {
      return List.of();
    }
    String columns =
        source.into().columns().stream()
            .filter(field -> BASE64.equals(habits.get(field.name())))
            .map(field -> field.name() + " " + field.type())
            .collect(Collectors.joining(", "));
    return List.of(
        "Its decimals do not say their scale, so the declared one is used: "
            + columns
            + ". If the source has the same, set DECIMAL_ENCODING = BASE64.");
  }

  private void learn(String spelling) {
    if (!spelling.equals(shown)) {
      shown = spelling;
      habits.learn(column, spelling);
    }
  }

  private static boolean couldBeBase64(String text) {
    int length = text.length();
    if (length == 0 || length % 4 != 0 || length > MAX_BASE64_LENGTH) {
      return false;
    }
    for (int i = 0; i < length; i++) {
      char c = text.charAt(i);
      if (!(c < 0x80 && Character.isLetterOrDigit(c)) && c != '+' && c != '/' && c != '=') {
        return false;
      }
    }
    return true;
  }
}
