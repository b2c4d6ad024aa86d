package dev.freshet.app.repair.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.app.common.Plans;
import dev.freshet.app.repair.reconcile.Reconciliation.Compared;
import dev.freshet.app.repair.reconcile.Reconciliation.Difference;
import dev.freshet.app.repair.reconcile.Reconciliation.Verdict;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.row.ByteReader;
import dev.freshet.schemas.row.ByteWriter;
import dev.freshet.schemas.row.Placement;
import dev.freshet.schemas.row.Row;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;

/**
 * Compares two versions of a table, whose rows come in any order. A first pass keeps a count and a
 * checksum for each of many buckets of keys. Only if some differ does a second pass keep those
 * buckets' keys, on disk.
 */
final class Comparison {

  private static final int BUCKETS = 1 << 16;
  private static final int LONGEST_EXAMPLE = 300;

  /** Reads both versions, as of one moment. It may be another moment each time. */
  interface Sides {
    void read(Consumer<List<JsonNode>> warehouse, ObjLongConsumer<Row> source);
  }

  private final Table table;
  private final Spelling spelling;
  private final Scratch.Shelf keys;
  private final long[] counts = new long[BUCKETS];
  private final long[] checksums = new long[BUCKETS];
  private final BitSet suspects = new BitSet();
  private final List<Difference> examples = new ArrayList<>();
  private long sourceRows;
  private long warehouseRows;
  private long errorRows;
  private long missing;
  private long extra;
  private long changed;

  private Comparison(Table table, Scratch.Shelf keys) {
    this.table = table;
    this.spelling = new Spelling(table);
    this.keys = keys;
  }

  static Compared of(Table table, Sides sides, Scratch.Shelf keys) {
    return new Comparison(table, keys).run(sides);
  }

  private Compared run(Sides sides) {
    pass(sides);
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
      suspects.set(bucket, counts[bucket] != 0 || checksums[bucket] != 0);
    }
    if (!suspects.isEmpty()) {
      pass(sides);
      keys.forEach(this::judge);
    }
    return new Compared(
        Plans.shown(table.name()),
        Plans.shown(table.origin().orElseThrow().source()),
        missing + extra + changed == 0 ? Verdict.EQUAL : Verdict.DIFFERENT,
        sourceRows,
        warehouseRows,
        errorRows,
        missing,
        extra,
        changed,
        List.copyOf(examples));
  }

  private void pass(Sides sides) {
    sourceRows = 0;
    warehouseRows = 0;
    errorRows = 0;
    sides.read(
        values -> {
          warehouseRows++;
          add(values, -1);
        },
        (row, copies) -> {
          sourceRows += copies;
          if (isError(row)) {
            errorRows += copies;
          } else {
            add(Spelling.values(row), copies);
          }
        });
  }

  private boolean isError(Row row) {
    // A value is still unchanged only if the log lacks the row that had it.
    return row.firstInvalid().isPresent()
        || row.hasUnchanged()
        || (table.published() && table.limits().violation(table, row).isPresent());
  }

  /** The source's rows count up and the warehouse's down, so that equal ones cancel. */
  private void add(List<JsonNode> values, long weight) {
    byte[] key = spelling.key(values);
    byte[] row = table.key().isEmpty() ? key : spelling.row(values);
    int bucket = (int) Placement.hash(key, 0, key.length) & (BUCKETS - 1);
    long checksum = weight * Placement.hash(row, 0, row.length);
    if (suspects.isEmpty()) {
      counts[bucket] += weight;
      checksums[bucket] += checksum;
    } else if (suspects.get(bucket)) {
      byte[] held = keys.get(key);
      ByteReader before = new ByteReader(held == null ? new byte[2] : held);
      ByteWriter after = new ByteWriter().writeSigned(before.readSigned() + weight);
      keys.put(key, after.writeSigned(before.readSigned() + checksum).toArray());
    }
  }

  private void judge(byte[] key, byte[] sums) {
    ByteReader in = new ByteReader(sums);
    long count = in.readSigned();
    if (count > 0) {
      missing += count;
      show("missing", key);
    } else if (count < 0) {
      extra -= count;
      show("extra", key);
    } else if (in.readSigned() != 0) {
      changed++;
      show("changed", key);
    }
  }

  private void show(String kind, byte[] key) {
    if (examples.size() < Reconciliation.MOST_EXAMPLES) {
      String text = new String(key, 0, Math.min(key.length, LONGEST_EXAMPLE), UTF_8);
      examples.add(new Difference(kind, key.length > LONGEST_EXAMPLE ? text + "..." : text));
    }
  }
}
