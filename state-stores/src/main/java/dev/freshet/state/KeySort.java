package dev.freshet.state;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * Sorts many keys in {@link Keys#ORDER}. Comparing two arrays waits for memory twice, so it sorts
 * numbers instead: four bytes of a key, above the key's position. Ties go on to the next four.
 */
public final class KeySort {
  private static final int FEW_KEYS = 12;

  /** Keys that agree this far may agree for megabytes. */
  private static final int DEEPEST_BYTE = 32;

  private final List<byte[]> keys;
  private final long[] places;

  private KeySort(List<byte[]> keys) {
    this.keys = keys;
    this.places = new long[keys.size()];
    Arrays.setAll(places, position -> position);
  }

  /** The positions of the keys, from the least key to the greatest. */
  public static int[] order(List<byte[]> keys) {
    KeySort sort = new KeySort(keys);
    sort.sort(0, keys.size(), 0);
    int[] order = new int[keys.size()];
    Arrays.setAll(order, place -> (int) sort.places[place]);
    return order;
  }

  private void sort(int from, int to, int depth) {
    if (to - from <= FEW_KEYS) {
      sortFew(from, to);
    } else if (depth >= DEEPEST_BYTE) {
      sortByWholeKeys(from, to);
    } else {
      sortByWord(from, to, depth);
    }
  }

  private void sortByWord(int from, int to, int depth) {
    for (int place = from; place < to; place++) {
      int word = wordOf(key(places[place]), depth) ^ Integer.MIN_VALUE;
      places[place] = (long) word << Integer.SIZE | (int) places[place];
    }
    Arrays.sort(places, from, to);
    for (int tied = from, place = from + 1; place <= to; place++) {
      if (place == to || places[place] >> Integer.SIZE != places[tied] >> Integer.SIZE) {
        sort(tied, place, depth + Integer.BYTES);
        tied = place;
      }
    }
  }

  /** Zeros stand in for bytes past the end, and whole keys settle the ties that this makes. */
  private static int wordOf(byte[] key, int depth) {
    int word = 0;
    for (int at = depth; at < depth + Integer.BYTES; at++) {
      word = word << Byte.SIZE | (at < key.length ? key[at] & 0xFF : 0);
    }
    return word;
  }

  private void sortFew(int from, int to) {
    for (int next = from + 1; next < to; next++) {
      long moving = places[next];
      int place = next;
      for (; place > from && Keys.ORDER.compare(key(places[place - 1]), key(moving)) > 0; place--) {
        places[place] = places[place - 1];
      }
      places[place] = moving;
    }
  }

  private void sortByWholeKeys(int from, int to) {
    Long[] boxed = Arrays.stream(places, from, to).boxed().toArray(Long[]::new);
    Arrays.sort(boxed, Comparator.comparing(this::key, Keys.ORDER));
    for (int place = from; place < to; place++) {
      places[place] = boxed[place - from];
    }
  }

  private byte[] key(long place) {
    return keys.get((int) place);
  }
}
