package dev.freshet.connectors.kafka;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads the field names of one kind of object. Records mostly have them in one order, and the
 * parser confirms a name that it is told to expect faster than it looks one up.
 */
final class UsualNames {
  private static final int MOST_NAMES = 256;
  private static final int LONGEST_NAME = 64;

  /** Learning a name costs more than missing one, so records in no order must not keep it busy. */
  private static final int MISSES_PER_LESSON = 17;

  private static final SerializedString UNKNOWN = new SerializedString("");

  private final SerializedString[] byPlace = new SerializedString[MOST_NAMES];
  private int misses;

  UsualNames() {
    Arrays.fill(byPlace, UNKNOWN);
  }

  /** The name of the field at a place in the object, or null at the object's end. */
  @Nullable String next(JsonParser parser, int place) throws IOException {
    if (place >= MOST_NAMES) {
      return parser.nextFieldName();
    } else if (parser.nextFieldName(byPlace[place])) {
      return byPlace[place].getValue();
    } else if (parser.currentToken() != JsonToken.FIELD_NAME) {
      return null;
    }
    String name = parser.currentName();
    if (++misses % MISSES_PER_LESSON == 0 && isPlain(name)) {
      byPlace[place] = new SerializedString(name);
    }
    return name;
  }

  private static boolean isPlain(String name) {
    return name.length() <= LONGEST_NAME && name.chars().allMatch(c -> c >= ' ' && c <= '~');
  }
}
