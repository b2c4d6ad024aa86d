package dev.freshet.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.embedded.EmbeddedKafka;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ProcessBuilder.Redirect;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * A Kafka broker in a process of its own, so that it can be killed. It keeps its port. It has only
 * the JVM's quick compiler, since the other would take more of the shared cores than it gives back.
 */
public final class Broker implements AutoCloseable {
  private final Process process;
  private final BufferedReader answers;
  private final String address;

  public Broker(Path folder) throws IOException {
    Files.createDirectories(folder);
    Path log = folder.resolve("broker.log");
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx384m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Dlogback.configurationFile=benchmark-logback.xml",
                "-cp",
                System.getProperty("java.class.path"),
                Broker.class.getName(),
                folder.resolve("kafka").toString())
            .redirectError(Redirect.appendTo(log.toFile()))
            .start();
    answers = process.inputReader(UTF_8);
    String line = answers.readLine();
    if (line == null) {
      throw new IOException("The broker did not start. See " + log);
    }
    address = line;
  }

  /**
   * Prints its address, and then the count of each meter that it is asked for, until its parent
   * ends.
   */
  public static void main(String[] arguments) throws IOException, JMException {
    System.out.println(EmbeddedKafka.start(Path.of(arguments[0])).bootstrapServers());
    BufferedReader questions = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String meter; (meter = questions.readLine()) != null; ) {
      System.out.println(countOf(new ObjectName(meter)));
    }
    Runtime.getRuntime().halt(0);
  }

  private static long countOf(ObjectName meter) throws JMException {
    try {
      return (Long) ManagementFactory.getPlatformMBeanServer().getAttribute(meter, "Count");
    } catch (InstanceNotFoundException notUsedYet) {
      return 0;
    }
  }

  /** One of its counters for a topic, such as {@code BytesOutPerSec}. */
  public long count(String meter, String topic) throws IOException {
    BufferedWriter questions = process.outputWriter(UTF_8);
    questions.write(
        "kafka.server:type=BrokerTopicMetrics,name=%s,topic=%s\n".formatted(meter, topic));
    questions.flush();
    String answer = answers.readLine();
    if (answer == null) {
      throw new IOException("The broker has stopped.");
    }
    return Long.parseLong(answer);
  }

  public String address() {
    return address;
  }

  /** Kills it, with no chance to shut down. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
