package dev.freshet.benchmarks.race;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** The columns of an order that the Streams DSL's queries read, stored in a fixed layout. */
record DslOrder(long id, long customer, long cents, long micros) {
  private static final int BYTES = 4 * Long.BYTES;

  static final Serde<List<DslOrder>> LIST_SERDE =
      Serdes.serdeFrom(
          (topic, orders) -> orders == null ? null : write(orders),
          (topic, bytes) -> bytes == null ? null : read(bytes));
  static final Serde<DslOrder> SERDE =
      Serdes.serdeFrom(
          (topic, order) -> order == null ? null : write(List.of(order)),
          (topic, bytes) -> bytes == null ? null : read(bytes).get(0));

  private static byte[] write(List<DslOrder> orders) {
    ByteBuffer out = ByteBuffer.allocate(BYTES * orders.size());
    orders.forEach(
        order ->
            out.putLong(order.id)
                .putLong(order.customer)
                .putLong(order.cents)
                .putLong(order.micros));
    return out.array();
  }

  private static List<DslOrder> read(byte[] bytes) {
    List<DslOrder> orders = new ArrayList<>(bytes.length / BYTES + 1);
    for (ByteBuffer in = ByteBuffer.wrap(bytes); in.hasRemaining(); ) {
      orders.add(new DslOrder(in.getLong(), in.getLong(), in.getLong(), in.getLong()));
    }
    return orders;
  }
}
