package dev.freshet.state;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * Sorts many keys in {@link Keys#ORDER}. Comparing two arrays waits for memory twice, so it sorts
 * numbers instead, by their digits: the first eight bytes of each key, and for ties the next eight.
 */
public final class KeySort {
  private static final int FEW_KEYS = 40;
  private static final int DIGITS = 256;

  /** Keys that agree this far may agree for megabytes. */
  private static final int DEEPEST_BYTE = 32;

  private final List<byte[]> keys;
  private final int[] order;
  private final long[] words;
  private final int[] spareOrder;
  private final long[] spareWords;

  private KeySort(List<byte[]> keys) {
    this.keys = keys;
    this.order = new int[keys.size()];
    this.words = new long[keys.size()];
    this.spareOrder = new int[keys.size()];
    this.spareWords = new long[keys.size()];
    Arrays.setAll(order, position -> position);
  }

  /** The positions of the keys, from the least key to the greatest. */
  public static int[] order(List<byte[]> keys) {
    KeySort sort = new KeySort(keys);
    sort.sort(0, keys.size(), 0);
    return sort.order;
  }

  private void sort(int from, int to, int depth) {
    if (to - from == 2) {
      sortPair(from, from + 1);
    } else if (depth >= DEEPEST_BYTE) {
      sortByWholeKeys(from, to);
    } else {
      sortByWords(from, to, depth);
    }
  }

  /** Most ties are a row and its retraction, which agree to their ends. */
  private void sortPair(int first, int second) {
    int position = order[first];
    if (Keys.ORDER.compare(keys.get(position), keys.get(order[second])) > 0) {
      order[first] = order[second];
      order[second] = position;
    }
  }

  private void sortByWords(int from, int to, int depth) {
    for (int place = from; place < to; place++) {
      words[place] = wordOf(keys.get(order[place]), depth);
    }
    sortWords(from, to);
    for (int tied = from, place = from + 1; place <= to; place++) {
      if (place == to || words[place] != words[tied]) {
        if (place - tied > 1) {
          sort(tied, place, depth + Long.BYTES);
        }
        tied = place;
      }
    }
  }

  /** Zeros stand in for bytes past the end, and whole keys settle the ties that this makes. */
  private static long wordOf(byte[] key, int depth) {
    long word = 0;
    for (int at = depth; at < depth + Long.BYTES; at++) {
      word = word << Byte.SIZE | (at < key.length ? key[at] & 0xFF : 0);
    }
    return word;
  }

  private void sortWords(int from, int to) {
    if (to - from <= FEW_KEYS) {
      sortFewWords(from, to);
      return;
    }
    long differing = 0;
    for (int place = from; place < to; place++) {
      differing |= words[place] ^ words[from];
    }
    if (differing != 0) {
      int shift = Math.max(0, Long.SIZE - Byte.SIZE - Long.numberOfLeadingZeros(differing));
      int start = from;
      for (int end : groupByDigit(from, to, shift)) {
        sortWords(start, end);
        start = end;
      }
    }
  }

  /** Orders a range by eight bits of each word, and returns where each digit's group ends. */
  private int[] groupByDigit(int from, int to, int shift) {
    int[] next = new int[DIGITS];
    for (int place = from; place < to; place++) {
      next[(int) (words[place] >>> shift) & 0xFF]++;
    }
    for (int digit = 0, start = from; digit < DIGITS; digit++) {
      int count = next[digit];
      next[digit] = start;
      start += count;
    }
    for (int place = from; place < to; place++) {
      int target = next[(int) (words[place] >>> shift) & 0xFF]++;
      spareWords[target] = words[place];
      spareOrder[target] = order[place];
    }
    System.arraycopy(spareWords, from, words, from, to - from);
    System.arraycopy(spareOrder, from, order, from, to - from);
    return next;
  }

  private void sortFewWords(int from, int to) {
    for (int next = from + 1; next < to; next++) {
      long word = words[next];
      int position = order[next];
      int place = next;
      for (; place > from && Long.compareUnsigned(words[place - 1], word) > 0; place--) {
        words[place] = words[place - 1];
        order[place] = order[place - 1];
      }
      words[place] = word;
      order[place] = position;
    }
  }

  private void sortByWholeKeys(int from, int to) {
    Integer[] boxed = new Integer[to - from];
    Arrays.setAll(boxed, place -> order[from + place]);
    Arrays.sort(boxed, Comparator.comparing(keys::get, Keys.ORDER));
    for (int place = from; place < to; place++) {
      order[place] = boxed[place - from];
    }
  }
}
