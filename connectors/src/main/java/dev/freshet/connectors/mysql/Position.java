package dev.freshet.connectors.mysql;

import com.github.shyiko.mysql.binlog.GtidSet;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import dev.freshet.schemas.plan.Shape;
import dev.freshet.schemas.problem.NewerFormatException;

/** A place in the log: the transactions before it. It is the same on every replica. */
final class Position {
  private static final int VERSION = 1;

  private final GtidSet transactions;

  /** Takes a set of GTIDs as the server spells it. */
  Position(String gtids) {
    transactions = new GtidSet(gtids);
  }

  static Position fromStored(String stored) {
    int slash = stored.indexOf('/');
    NewerFormatException.check(
        "A MySQL source's position", Integer.parseInt(stored.substring(0, slash)), VERSION);
    return new Position(stored.substring(slash + 1));
  }

  static Position of(Shape.Trail trail) {
    return fromStored(trail.position());
  }

  String toStored() {
    return VERSION + "/" + transactions;
  }

  Position copy() {
    return new Position(toString());
  }

  void add(MySqlGtid transaction) {
    transactions.addGtid(transaction);
  }

  boolean includes(Position other) {
    return other.transactions.isContainedWithin(transactions);
  }

  @Override
  public String toString() {
    return transactions.toString();
  }
}
