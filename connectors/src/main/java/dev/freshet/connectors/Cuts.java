package dev.freshet.connectors;

import dev.freshet.connectors.source.Picture;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Supplier;

/** Tells the open {@link Cut}s what the leader writes. With none open it costs nothing. */
final class Cuts {
  private final List<Cut> open = new CopyOnWriteArrayList<>();
  private long nextNumber;

  synchronized Cut open(String source, Picture picture, Supplier<Future<Long>> barrier) {
    Cut cut = new Cut(source, picture, nextNumber, barrier, open::remove);
    open.add(cut);
    return cut;
  }

  /** What the last leader had not committed is written again, under other numbers. */
  synchronized void termBegins(CaptureState stored) {
    nextNumber = stored.nextNumber();
    open.forEach(Cut::lose);
  }

  /** A transaction is written whole. Its number, if it has one, is below {@code nextNumber}. */
  synchronized void passed(String source, String position, long nextNumber) {
    this.nextNumber = nextNumber;
    for (Cut cut : open) {
      cut.passed(source, position, nextNumber);
    }
  }

  void stored(CaptureState state) {
    open.forEach(cut -> cut.stored(state));
  }
}
