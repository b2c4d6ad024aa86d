package dev.freshet.embedded;

/** A Kafka cluster of one node, on loopback. */
public interface KafkaServer extends AutoCloseable {
  String bootstrapServers();

  @Override
  void close();
}
