package dev.freshet.benchmarks.race;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/**
 * A query over the shop. Every engine gives it as rows of a key {@code k}, an amount {@code total}
 * and a number {@code n}.
 */
public enum Workload {
  /** Amount and count by day. */
  SUM(
      "select date_part(epoch_second, ts::date) / 86400 as k, sum(amount) as total, count(*) as n from orders group by ts::date",
      "SELECT CAST(ts / 86400000000 AS STRING), SUM(amount), COUNT(*) FROM orders GROUP BY ts / 86400000000"),
  /** Orders joined to customers, by segment. */
  JOIN(
      "select c.segment as k, sum(o.amount) as total, count(*) as n from orders o join customers c on c.id = o.customer_id group by c.segment",
      "SELECT c.segment, SUM(o.amount), COUNT(*) FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY c.segment"),
  /** The amount and the id of each customer's latest order. */
  LATEST(
      "select customer_id as k, amount as total, id as n from orders qualify row_number() over (partition by customer_id order by ts desc) = 1",
      "SELECT CAST(customer_id AS STRING), amount, id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY ts DESC) AS place FROM orders) WHERE place = 1");

  /** A row of a result, without its key. */
  record Value(long cents, long n) {
    static Value of(JsonNode total, JsonNode n) {
      return new Value(total.decimalValue().movePointRight(2).longValueExact(), n.longValue());
    }

    Value plus(Value other) {
      return new Value(cents + other.cents, n + other.n);
    }
  }

  private final String snowflakeSql;
  private final String flinkSql;

  Workload(String snowflakeSql, String flinkSql) {
    this.snowflakeSql = snowflakeSql;
    this.flinkSql = flinkSql;
  }

  String snowflakeSql() {
    return snowflakeSql;
  }

  String flinkSql() {
    return flinkSql;
  }

  boolean readsCustomers() {
    return this == JOIN;
  }

  /** The right result, from the generator's own rows. */
  Map<String, Value> expected(Shop shop) {
    Map<String, Value> rows = new HashMap<>();
    shop.orders()
        .forEach(
            order -> {
              switch (this) {
                case SUM ->
                    rows.merge(
                        String.valueOf(order.micros() / Shop.MICROS_PER_DAY),
                        new Value(order.cents(), 1),
                        Value::plus);
                case JOIN ->
                    rows.merge(
                        shop.segmentOf(order.customer()), new Value(order.cents(), 1), Value::plus);
                // An order with a greater id has a later time.
                case LATEST ->
                    rows.merge(
                        String.valueOf(order.customer()),
                        new Value(order.cents(), order.id()),
                        (a, b) -> a.n() > b.n() ? a : b);
              }
            });
    return rows;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
