package dev.freshet.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.embedded.EmbeddedKafka;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;

/** A Kafka broker in a process of its own, so that it can be killed. It keeps its port. */
public final class Broker implements AutoCloseable {
  private final Process process;
  private final String address;

  Broker(Path folder) throws IOException {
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
    String line =
        new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8)).readLine();
    if (line == null) {
      throw new IOException("The broker did not start. See " + log);
    }
    address = line;
  }

  /** Prints its address, and runs until its parent ends. */
  public static void main(String[] arguments) throws IOException {
    System.out.println(EmbeddedKafka.start(Path.of(arguments[0])).bootstrapServers());
    System.in.transferTo(OutputStream.nullOutputStream());
    Runtime.getRuntime().halt(0);
  }

  String address() {
    return address;
  }

  /** Kills it, with no chance to shut down. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
