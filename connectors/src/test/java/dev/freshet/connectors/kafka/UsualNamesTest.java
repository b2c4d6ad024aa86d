package dev.freshet.connectors.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonParser;
import dev.freshet.connectors.value.JsonText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;

class UsualNamesTest {
  private static final List<String> SPELLINGS =
      List.of("id", "i", "idle", "", "\\u0069d", "a\\\"b", "a\\\\", "größe", "x".repeat(70));

  @Test
  void readsWhatTheParserAloneWouldWhateverItHasLearned() throws IOException {
    Random random = new Random(1);
    UsualNames usual = new UsualNames();
    for (int record = 0; record < 5_000; record++) {
      StringJoiner object = new StringJoiner(random.nextBoolean() ? "," : " , ", "{", "}");
      int width = record % 100 == 0 ? 300 : random.nextInt(6);
      for (int place = 0; place < width; place++) {
        int spelling =
            random.nextInt(4) > 0 ? place % SPELLINGS.size() : random.nextInt(SPELLINGS.size());
        object.add("\"" + SPELLINGS.get(spelling) + "\":" + place);
      }
      assertThat(fields(object.toString(), usual::next))
          .hasSize(width)
          .isEqualTo(fields(object.toString(), (parser, place) -> parser.nextFieldName()));
    }
  }

  private interface Names {
    String next(JsonParser parser, int place) throws IOException;
  }

  private static List<String> fields(String object, Names names) throws IOException {
    List<String> fields = new ArrayList<>();
    try (JsonParser parser = JsonText.STRICT.createParser(object.getBytes(UTF_8))) {
      parser.nextToken();
      for (String name; (name = names.next(parser, fields.size())) != null; ) {
        fields.add(name + "=" + parser.nextIntValue(-1));
      }
    }
    return fields;
  }
}
