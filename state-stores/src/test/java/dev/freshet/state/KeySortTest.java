package dev.freshet.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeySortTest {
  /** Zero is what pads a short key, and the others lie on both sides of a sign's change. */
  private static final byte[] ALPHABET = {0, 0, 0x7F, (byte) 0x80, (byte) 0xFF};

  @Test
  void agreesWithTheComparatorWhateverKeysShare() {
    Random random = new Random(1);
    for (int round = 0; round < 300; round++) {
      List<byte[]> prefixes = Stream.generate(() -> bytes(random, 50)).limit(3).toList();
      List<byte[]> keys =
          Stream.generate(() -> Keys.concat(prefixes.get(random.nextInt(3)), bytes(random, 7)))
              .limit(round)
              .toList();

      int[] order = KeySort.order(keys);

      assertThat(Arrays.stream(order).sorted().toArray())
          .isEqualTo(IntStream.range(0, keys.size()).toArray());
      assertThat(Arrays.stream(order).mapToObj(keys::get).toList()).isSortedAccordingTo(Keys.ORDER);
    }
  }

  private static byte[] bytes(Random random, int longest) {
    byte[] bytes = new byte[random.nextInt(longest + 1)];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = ALPHABET[random.nextInt(ALPHABET.length)];
    }
    return bytes;
  }
}
