package dev.freshet.topology.flow;

/** How much more work one step may do. It counts rows and not time, so that a replay repeats. */
public final class Budget {
  private static final int BYTES_PER_ROW = 256;

  private final long allowed;
  private long rows;

  public Budget(long rows) {
    this.allowed = rows;
    this.rows = rows;
  }

  /** Pays for one row. A large row counts as several. */
  public void spend(int bytes) {
    rows -= 1 + bytes / BYTES_PER_ROW;
  }

  public void spendRows(long count) {
    rows -= count;
  }

  public long spentRows() {
    return allowed - rows;
  }

  public boolean isSpent() {
    return rows <= 0;
  }
}
