package dev.freshet.schemas;

import java.util.HashMap;
import java.util.Map;

/** Where a pipeline lives in Kafka: its topics, and how to reach the cluster. */
public final class PipelineKafka {
  /** The largest record that a pipeline's topics and producers must take. */
  public static final int MAX_RECORD_BYTES = 20 * 1024 * 1024;

  private final String name;
  private final int partitions;
  private final Map<String, String> clientProperties;

  public PipelineKafka(String name, int partitions, Map<String, String> clientProperties) {
    this.name = name;
    this.partitions = partitions;
    this.clientProperties = Map.copyOf(clientProperties);
  }

  /** The prefix of every topic, group and transactional id. */
  public String name() {
    return name;
  }

  public int partitions() {
    return partitions;
  }

  /** A new map of what every client starts from: the address, SASL and TLS. It holds secrets. */
  public Map<String, Object> clientProperties() {
    Map<String, Object> properties = new HashMap<>();
    properties.put("enable.metrics.push", "false");
    properties.put("allow.auto.create.topics", "false");
    properties.putAll(clientProperties);
    return properties;
  }

  public String changesTopic() {
    return name + ".changes";
  }

  public String exchangeTopic() {
    return name + ".exchange";
  }

  public String progressTopic() {
    return name + ".progress";
  }

  public String captureTopic() {
    return name + ".capture";
  }

  public String answersTopic() {
    return name + ".answers";
  }

  /** Where the sink's processes tell each other what has landed and what is published. */
  public String peersTopic() {
    return name + ".peers";
  }

  public String plansTopic() {
    return name + ".plans";
  }

  public String alertsTopic() {
    return name + ".alerts";
  }

  public String schemasTopic() {
    return name + ".schemas";
  }

  public String tableTopicPrefix() {
    return name + ".table.";
  }

  /** The workers' state. Kafka Streams names it, and makes it when they first run. */
  public String changelogTopic() {
    return workersGroup() + "-state-changelog";
  }

  /** The consumer group that elects the leader, and shares out the channels. */
  public String leaderGroup() {
    return name + ".leader";
  }

  /** The Kafka Streams application id, which is also the workers' consumer group. */
  public String workersGroup() {
    return name + ".workers";
  }
}
