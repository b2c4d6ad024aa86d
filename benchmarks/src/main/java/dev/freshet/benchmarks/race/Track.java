package dev.freshet.benchmarks.race;

import dev.freshet.benchmarks.Broker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** The broker that all engines share, with the shop's topics on it. */
final class Track implements AutoCloseable {
  static final int PARTITIONS = 4;

  private final Broker broker;
  private final Admin admin;
  private final Shop shop;
  private final Map<String, Long> events = new HashMap<>();

  Track(Path folder, int orderEvents) throws Exception {
    broker = new Broker(folder);
    admin = Admin.create(clientProperties(broker.address()));
    shop = new Shop(orderEvents);
    createTopic(Race.ORDERS);
    createTopic(Race.CUSTOMERS);
    Map<String, Object> properties = clientProperties(broker.address());
    properties.put("batch.size", 256 * 1024);
    properties.put("linger.ms", 50);
    Map<String, Future<?>> last = new HashMap<>();
    try (var producer =
        new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer())) {
      shop.play(
          (topic, key, value) -> {
            last.put(topic, producer.send(new ProducerRecord<>(topic, key, value)));
            events.merge(topic, 1L, Long::sum);
          });
    }
    for (Future<?> sent : last.values()) {
      sent.get();
    }
  }

  static Map<String, Object> clientProperties(String servers) {
    return new HashMap<>(Map.of("bootstrap.servers", servers, "enable.metrics.push", "false"));
  }

  String servers() {
    return broker.address();
  }

  Shop shop() {
    return shop;
  }

  long eventsOf(Workload workload) {
    return events.getOrDefault(Race.ORDERS, 0L)
        + (workload.readsCustomers() ? events.getOrDefault(Race.CUSTOMERS, 0L) : 0);
  }

  void createTopic(String name) throws Exception {
    admin.createTopics(List.of(new NewTopic(name, PARTITIONS, (short) 1))).all().get();
  }

  /** Removes what an engine has written. */
  void clear() throws Exception {
    Set<String> topics = new HashSet<>(admin.listTopics().names().get());
    topics.removeAll(events.keySet());
    admin.deleteTopics(topics).all().get();
  }

  /** Grows when an engine reads its first record, which is when its time starts. */
  long bytesServed() throws IOException {
    return count("BytesOutPerSec", Race.ORDERS) + count("BytesOutPerSec", Race.CUSTOMERS);
  }

  long count(String meter, String topic) throws IOException {
    return broker.count(meter, topic);
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
    broker.close();
  }
}
