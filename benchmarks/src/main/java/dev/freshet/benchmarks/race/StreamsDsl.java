package dev.freshet.benchmarks.race;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.freshet.benchmarks.race.Workload.Value;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.jspecify.annotations.Nullable;

/**
 * The workloads in the Kafka Streams DSL, exactly once, with binary state and a large record cache.
 */
public final class StreamsDsl {
  private static final Serde<String> TEXT = Serdes.String();
  private static final Serde<Value> VALUE =
      Serdes.serdeFrom(
          (topic, value) ->
              value == null
                  ? null
                  : ByteBuffer.allocate(16).putLong(value.cents()).putLong(value.n()).array(),
          (topic, bytes) ->
              bytes == null
                  ? null
                  : new Value(ByteBuffer.wrap(bytes).getLong(), ByteBuffer.wrap(bytes).getLong(8)));
  private static final Serde<KeyValue<String, Value>> SEGMENT_TOTAL =
      Serdes.serdeFrom(
          (topic, pair) -> pair == null ? null : writeSegmentTotal(pair),
          (topic, bytes) -> bytes == null ? null : readSegmentTotal(ByteBuffer.wrap(bytes)));
  private static final ObjectReader EVENTS =
      new ObjectMapper()
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .readerFor(Event.class);

  /** A Debezium event of either table. */
  record Event(@Nullable Image after) {}

  record Image(
      long id,
      @JsonProperty("customer_id") long customer,
      BigDecimal amount,
      long ts,
      String segment) {
    DslOrder asOrder() {
      return new DslOrder(id, customer, amount.movePointRight(2).longValueExact(), ts);
    }
  }

  private StreamsDsl() {}

  static Process start(Runner.Heat heat) throws IOException {
    return Runner.startJvm(
        heat,
        System.getProperty("java.class.path"),
        StreamsDsl.class.getName(),
        List.of(heat.track().servers(), heat.workload().name(), heat.name()));
  }

  public static void main(String[] arguments) {
    StreamsBuilder builder = new StreamsBuilder();
    KTable<String, DslOrder> orders = table(builder, Race.ORDERS, Image::asOrder, DslOrder.SERDE);
    KTable<String, Value> result =
        switch (Workload.valueOf(arguments[1])) {
          case SUM ->
              sum(
                  orders,
                  order ->
                      KeyValue.pair(
                          String.valueOf(order.micros() / Shop.MICROS_PER_DAY),
                          new Value(order.cents(), 1)));
          case JOIN -> bySegment(orders, table(builder, Race.CUSTOMERS, Image::segment, TEXT));
          case LATEST -> latest(orders);
        };
    result
        .mapValues(
            (key, value) ->
                "{\"k\":\""
                    + key
                    + "\",\"total\":"
                    + BigDecimal.valueOf(value.cents(), 2)
                    + ",\"n\":"
                    + value.n()
                    + "}")
        .toStream()
        .to(PeerRunner.resultTopic(arguments[2]), Produced.with(TEXT, TEXT));
    Map<String, Object> config = Track.clientProperties(arguments[0]);
    config.put(StreamsConfig.APPLICATION_ID_CONFIG, arguments[2]);
    config.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    config.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, Runner.THREADS);
    config.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 256L << 20);
    config.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 1_000);
    config.put(StreamsConfig.producerPrefix("transaction.timeout.ms"), 120_000);
    config.put(StreamsConfig.producerPrefix("compression.type"), "lz4");
    config.put(StreamsConfig.producerPrefix("batch.size"), 256 * 1024);
    new KafkaStreams(builder.build(), new StreamsConfig(config)).start();
  }

  private static <V> KTable<String, V> table(
      StreamsBuilder builder, String topic, Function<Image, V> columns, Serde<V> serde) {
    return builder.stream(topic, Consumed.with(TEXT, Serdes.ByteArray()))
        .mapValues(event -> after(event).map(columns).orElse(null))
        .toTable(Materialized.with(TEXT, serde));
  }

  private static Optional<Image> after(byte[] event) {
    try {
      return Optional.ofNullable(EVENTS.<Event>readValue(event).after());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <V> KTable<String, Value> sum(
      KTable<String, V> rows, Function<V, KeyValue<String, Value>> group) {
    return rows.groupBy((key, row) -> group.apply(row), Grouped.with(TEXT, VALUE))
        .reduce(Value::plus, (total, gone) -> total.plus(new Value(-gone.cents(), -gone.n())))
        .filter((key, total) -> total.n() > 0);
  }

  /** Summing by customer first spares it the DSL's costly foreign-key join. */
  private static KTable<String, Value> bySegment(
      KTable<String, DslOrder> orders, KTable<String, String> segments) {
    return sum(
        sum(
                orders,
                order ->
                    KeyValue.pair("{\"id\":" + order.customer() + "}", new Value(order.cents(), 1)))
            .join(
                segments,
                (total, segment) -> KeyValue.pair(segment, total),
                // Unless it is stored, a join of two cached tables retracts rows that it never
                // gave.
                Materialized.with(TEXT, SEGMENT_TOTAL)),
        pair -> pair);
  }

  private static byte[] writeSegmentTotal(KeyValue<String, Value> pair) {
    byte[] segment = pair.key.getBytes(UTF_8);
    ByteBuffer out = ByteBuffer.allocate(2 * Long.BYTES + segment.length);
    return out.putLong(pair.value.cents()).putLong(pair.value.n()).put(segment).array();
  }

  private static KeyValue<String, Value> readSegmentTotal(ByteBuffer in) {
    Value total = new Value(in.getLong(), in.getLong());
    return KeyValue.pair(UTF_8.decode(in).toString(), total);
  }

  private static KTable<String, Value> latest(KTable<String, DslOrder> orders) {
    return orders
        .groupBy(
            (key, order) -> KeyValue.pair(String.valueOf(order.customer()), order),
            Grouped.with(TEXT, DslOrder.SERDE))
        .aggregate(
            List::of,
            (key, order, all) -> Stream.concat(all.stream(), Stream.of(order)).toList(),
            (key, order, all) -> all.stream().filter(other -> !other.equals(order)).toList(),
            Materialized.with(TEXT, DslOrder.LIST_SERDE))
        .filter((key, all) -> !all.isEmpty())
        .mapValues(all -> Collections.max(all, Comparator.comparingLong(DslOrder::micros)))
        .mapValues(order -> new Value(order.cents(), order.id()));
  }
}
