package dev.freshet.schemas.type;

/** Which changes of a column's type leave its values as they are. */
public final class Widening {
  private Widening() {}

  /** Whether every value of one type is a value of the other. */
  public static boolean keepsValues(DataType from, DataType to) {
    return from.kind() == to.kind()
        && to.scale() >= from.scale()
        && (from.kind() == DataType.Kind.NUMBER
            ? to.precision() - to.scale() >= from.precision() - from.scale()
            : to.precision() >= from.precision());
  }

  /** Whether it is also encoded as before, so that a key stays on its worker. */
  public static boolean keepsBytes(DataType from, DataType to) {
    return keepsValues(from, to)
        && (from.kind() != DataType.Kind.NUMBER || from.scale() == to.scale());
  }
}
