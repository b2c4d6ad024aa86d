package dev.freshet.benchmarks.race;

import dev.freshet.benchmarks.Benchmark;
import dev.freshet.benchmarks.Figure;
import dev.freshet.benchmarks.Product;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * What an epoch with one change costs in Kafka, which is what limits scaling out. The query is the
 * join, with its two exchanges. The broker does the counting, transaction markers included.
 */
public final class EpochCost implements Benchmark {
  private static final List<Integer> PARTITIONS = List.of(4, 16, 64);
  private static final List<String> TOPICS =
      List.of(
          "changes", "exchange", "progress", "capture", "workers-state-changelog", "table.result");
  private static final int CHANGES = 20;
  private static final int FIRST_NEW_ORDER = 1_000_000;

  private record Traffic(long epochs, long records, long bytes) {}

  @Override
  public List<Figure> run(Path folder) throws Exception {
    List<Figure> figures = new ArrayList<>();
    for (int partitions : PARTITIONS) {
      Path own = folder.resolve("with-" + partitions);
      try (Track track = new Track(own, 2_000)) {
        figures.addAll(
            measure(new Runner.Heat(track, Workload.JOIN, "with-" + partitions, own), partitions));
      }
    }
    return figures;
  }

  private static List<Figure> measure(Runner.Heat heat, int partitions) throws Exception {
    try (FreshetRunner runner = new FreshetRunner(heat, partitions);
        var producer =
            new KafkaProducer<>(
                Track.clientProperties(heat.track().servers()),
                new StringSerializer(),
                new StringSerializer())) {
      Product product = runner.product();
      if (!runner.finish().correct()) {
        throw new IllegalStateException("Freshet's result is wrong. See " + heat.folder());
      }
      Traffic before = traffic(heat, product);
      long began = System.nanoTime();
      for (int id = FIRST_NEW_ORDER; id < FIRST_NEW_ORDER + CHANGES; id++) {
        String event =
            "{\"op\":\"c\",\"after\":{\"id\":%d,\"customer_id\":%d,\"amount\":1}}"
                .formatted(id, id % 100);
        producer.send(new ProducerRecord<>(Race.ORDERS, event)).get();
        product.catchUp();
      }
      double millis = (System.nanoTime() - began) / 1e6 / CHANGES;
      Traffic after = traffic(heat, product);
      double epochs = (double) (after.epochs() - before.epochs());
      String label = partitions + " partitions: ";
      return List.of(
          Figure.of(label + "records", (after.records() - before.records()) / epochs, "an epoch"),
          Figure.of(
              label + "kilobytes", (after.bytes() - before.bytes()) / epochs / 1e3, "an epoch"),
          Figure.of(label + "from a change to the end of its wait", millis, "ms"));
    }
  }

  private static Traffic traffic(Runner.Heat heat, Product product)
      throws IOException, InterruptedException {
    long records = 0;
    long bytes = 0;
    for (String topic : TOPICS) {
      records += heat.track().count("MessagesInPerSec", heat.name() + "." + topic);
      bytes += heat.track().count("BytesInPerSec", heat.name() + "." + topic);
    }
    return new Traffic(
        product.rows("select max(epoch) from freshet_epochs").path(0).path(0).asLong(),
        records,
        bytes);
  }
}
