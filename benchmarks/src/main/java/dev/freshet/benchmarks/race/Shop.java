package dev.freshet.benchmarks.race;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A seeded history of orders and customers, as Debezium would report it, and the rows that it ends
 * with. Of the orders' events 60% insert, 35% update and 5% delete.
 */
final class Shop {
  static final long MICROS_PER_DAY = 86_400_000_000L;

  private static final long FIRST_DAY = LocalDate.of(2026, 1, 1).toEpochDay();
  private static final int DAYS = 365;
  private static final int SEGMENTS = 12;
  private static final List<String> STATUSES = List.of("placed", "paid", "shipped", "returned");

  /** Takes an event's topic, key and value. */
  interface Events {
    void accept(String topic, String key, String value);
  }

  /** An order that has not been deleted. */
  record Order(int id, int customer, int cents, int status, long micros) {}

  private final Random random = new Random(1);
  private final int orderEvents;
  private final int[] segments;
  private final int[] ids;
  private final int[] customers;
  private final int[] cents;
  private final byte[] statuses;
  private final long[] times;
  private int live;
  private int lastId;
  private long position;

  /** There is a customer for every twenty events, and one in five of them changes segment. */
  Shop(int orderEvents) {
    this.orderEvents = orderEvents;
    this.segments = new int[Math.max(1, orderEvents / 20)];
    int most = orderEvents / 20 * 12 + 20;
    this.ids = new int[most];
    this.customers = new int[most];
    this.cents = new int[most];
    this.statuses = new byte[most];
    this.times = new long[most];
  }

  void play(Events events) {
    for (int customer = 0; customer < segments.length; customer++) {
      segments[customer] = random.nextInt(SEGMENTS);
      send(events, Race.CUSTOMERS, customer, "c", "null", customer(customer));
    }
    for (int event = 0; event < orderEvents; event++) {
      int kind = event % 20;
      if (kind < 12) {
        insert(events);
      } else if (kind < 19) {
        update(events, random.nextInt(live));
      } else {
        delete(events, random.nextInt(live));
      }
      if (event % 100 == 0) {
        int customer = random.nextInt(segments.length);
        String before = customer(customer);
        segments[customer] = random.nextInt(SEGMENTS);
        send(events, Race.CUSTOMERS, customer, "u", before, customer(customer));
      }
    }
  }

  private void insert(Events events) {
    int slot = live++;
    ids[slot] = ++lastId;
    customers[slot] = random.nextInt(segments.length);
    cents[slot] = 100 + random.nextInt(50_000);
    statuses[slot] = 0;
    times[slot] = FIRST_DAY * MICROS_PER_DAY + DAYS * MICROS_PER_DAY / ids.length * lastId;
    send(events, Race.ORDERS, ids[slot], "c", "null", order(slot));
  }

  private void update(Events events, int slot) {
    String before = order(slot);
    cents[slot] = 100 + random.nextInt(50_000);
    statuses[slot] = (byte) random.nextInt(STATUSES.size());
    send(events, Race.ORDERS, ids[slot], "u", before, order(slot));
  }

  private void delete(Events events, int slot) {
    send(events, Race.ORDERS, ids[slot], "d", order(slot), "null");
    live--;
    ids[slot] = ids[live];
    customers[slot] = customers[live];
    cents[slot] = cents[live];
    statuses[slot] = statuses[live];
    times[slot] = times[live];
  }

  private String order(int slot) {
    return "{\"id\":"
        + ids[slot]
        + ",\"customer_id\":"
        + customers[slot]
        + ",\"amount\":"
        + BigDecimal.valueOf(cents[slot], 2)
        + ",\"status\":\""
        + STATUSES.get(statuses[slot])
        + "\",\"ts\":"
        + times[slot]
        + ",\"note\":\"Leave it at door "
        + ids[slot] % 997
        + "\"}";
  }

  private String customer(int id) {
    return "{\"id\":"
        + id
        + ",\"name\":\"Customer "
        + id
        + "\",\"segment\":\""
        + segmentOf(id)
        + "\"}";
  }

  private void send(
      Events events, String table, int id, String operation, String before, String after) {
    long millis = FIRST_DAY * 86_400_000L + ++position / 10;
    events.accept(
        table,
        "{\"id\":" + id + "}",
        "{\"before\":"
            + before
            + ",\"after\":"
            + after
            + ",\"source\":{\"version\":\"3.7.1.Final\",\"connector\":\"postgresql\",\"name\":\"shop\",\"ts_ms\":"
            + millis
            + ",\"snapshot\":\"false\",\"db\":\"shop\",\"schema\":\"public\",\"table\":\""
            + table
            + "\",\"txId\":"
            + position / 10
            + ",\"lsn\":"
            + position * 120
            + "},\"op\":\""
            + operation
            + "\",\"ts_ms\":"
            + millis
            + ",\"transaction\":null}");
  }

  Stream<Order> orders() {
    return IntStream.range(0, live)
        .mapToObj(
            slot ->
                new Order(ids[slot], customers[slot], cents[slot], statuses[slot], times[slot]));
  }

  String segmentOf(int customer) {
    return "segment " + segments[customer];
  }
}
