package dev.freshet.benchmarks.race;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * The least that an engine must do: read each event, and pass over its tokens. Its result is their
 * count.
 */
public final class Floor {
  private Floor() {}

  static Process start(Runner.Heat heat) throws IOException {
    return Runner.startJvm(
        heat,
        System.getProperty("java.class.path"),
        Floor.class.getName(),
        List.of(
            heat.track().servers(),
            heat.workload().name(),
            heat.name(),
            String.valueOf(heat.track().eventsOf(heat.workload()))));
  }

  static Map<String, Workload.Value> expected(Runner.Heat heat) {
    return Map.of("events", new Workload.Value(0, heat.track().eventsOf(heat.workload())));
  }

  public static void main(String[] arguments) throws Exception {
    Map<String, Object> properties = Track.clientProperties(arguments[0]);
    var producer = new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer());
    properties.putAll(Map.of("auto.offset.reset", "earliest", "receive.buffer.bytes", -1));
    var consumer =
        new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    consumer.assign(
        (Workload.valueOf(arguments[1]).readsCustomers()
                ? Stream.of(Race.ORDERS, Race.CUSTOMERS)
                : Stream.of(Race.ORDERS))
            .flatMap(
                topic ->
                    IntStream.range(0, Track.PARTITIONS)
                        .mapToObj(each -> new TopicPartition(topic, each)))
            .toList());
    JsonFactory json = new JsonFactory();
    long operations = 0;
    for (long left = Long.parseLong(arguments[3]); left > 0; ) {
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
        left--;
        try (JsonParser parser = json.createParser(record.value())) {
          for (JsonToken token; (token = parser.nextToken()) != null; ) {
            operations +=
                token == JsonToken.FIELD_NAME && parser.currentName().equals("op") ? 1 : 0;
          }
        }
      }
    }
    String result = "{\"k\":\"events\",\"total\":0,\"n\":" + operations + "}";
    producer
        .send(new ProducerRecord<>(PeerRunner.resultTopic(arguments[2]), "events", result))
        .get();
    // Its memory is read while it lives.
    Thread.currentThread().join();
  }
}
