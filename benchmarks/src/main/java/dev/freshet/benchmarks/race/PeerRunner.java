package dev.freshet.benchmarks.race;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.benchmarks.Usage;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * An engine that writes its result to a topic, as JSON by key. Its time ends with the record that
 * makes the result right. Records are parsed only in pauses, so that checking takes little from it.
 */
final class PeerRunner implements Runner {
  private static final Duration PAUSE = Duration.ofMillis(500);

  /** A result that is wrong after this long a silence stays wrong. */
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private final Heat heat;
  private final Map<String, Workload.Value> expected;
  private final Process process;

  PeerRunner(Heat heat, Callable<Process> engine, Map<String, Workload.Value> expected)
      throws Exception {
    this.heat = heat;
    this.expected = expected;
    heat.track().createTopic(resultTopic(heat.name()));
    this.process = engine.call();
  }

  static PeerRunner of(Heat heat, Callable<Process> engine) throws Exception {
    return new PeerRunner(heat, engine, heat.workload().expected(heat.track().shop()));
  }

  static String resultTopic(String name) {
    return name + ".result";
  }

  @Override
  public Usage usage() {
    return new Usage(process.toHandle());
  }

  @Override
  public Finish finish() throws IOException {
    Map<String, Object> properties = Track.clientProperties(heat.track().servers());
    properties.putAll(
        Map.of(
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "earliest",
            "max.poll.records",
            10_000));
    Map<String, String> rows = new HashMap<>();
    Finish last = new Finish(System.nanoTime(), 0, false);
    try (var consumer =
        new KafkaConsumer<>(properties, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(
          IntStream.range(0, Track.PARTITIONS)
              .mapToObj(each -> new TopicPartition(resultTopic(heat.name()), each))
              .toList());
      for (boolean isChecked = true;
          process.isAlive() && System.nanoTime() - last.nanoTime() < PATIENCE.toNanos(); ) {
        ConsumerRecords<String, String> records = consumer.poll(PAUSE);
        for (ConsumerRecord<String, String> record : records) {
          rows.compute(record.key(), (key, before) -> record.value());
        }
        if (!records.isEmpty()) {
          last = new Finish(System.nanoTime(), usage().cpuSeconds(), false);
          isChecked = false;
        } else if (!isChecked && isRight(rows.values())) {
          return new Finish(last.nanoTime(), last.cpuSeconds(), true);
        } else {
          isChecked = true;
        }
      }
    }
    return last;
  }

  private boolean isRight(Collection<String> rows) throws IOException {
    if (rows.size() != expected.size()) {
      return false;
    }
    for (String text : rows) {
      JsonNode row = JSON.readTree(text);
      if (!Workload.Value.of(row.path("total"), row.path("n"))
          .equals(expected.get(row.path("k").asText()))) {
        return false;
      }
    }
    return true;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
