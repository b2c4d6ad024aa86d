package dev.freshet.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The disk under {@code .freshet} fills up under load, and is freed again. */
@Tag("extended")
class FullDiskTest extends ClusterFixture {
  @Test
  void withItsOwnKafkaTheProcessNamesTheDiskAndGoesOnByItself() throws Exception {
    makeCluster(2, Transfers.BULKY_SQL);
    TestPipeline process = cluster.add();
    try (SmallDisk disk = startOnSmallDisk(process)) {
      disk.fill();
      transfers.addMany();
      await()
          .atMost(EndToEnd.PATIENCE)
          .pollInterval(Duration.ofMillis(500))
          .untilAsserted(
              () ->
                  assertThat(remotely(process, 1, "status", "--check"))
                      .contains("disk_full", ".freshet", "workers_failing", "No space left"));

      disk.free();
      transfers.awaitFlow();
      transfers.finishAndCheck(() -> remotely(process, 0, "wait", "--timeout", "2m"));
    }
  }

  @Test
  void withTheEmbeddedBrokerItEndsWithTheCauseAndStartsAgainWhole() throws Exception {
    makeCluster(2, "");
    TestPipeline process = cluster.add();
    process.settings(cluster.snowflake.yaml());
    try (SmallDisk disk = startOnSmallDisk(process)) {
      await()
          .atMost(EndToEnd.PATIENCE)
          .until(
              () -> {
                disk.fill();
                return !process.isAlive();
              });
      assertThat(process.log()).contains("No space left on device");
      assertThat(transfers.areUnderWay()).isTrue();

      disk.free();
      process.start();
      transfers.awaitFlow();
      transfers.finishAndCheck(() -> remotely(process, 0, "wait", "--timeout", "2m"));
    }
  }

  private SmallDisk startOnSmallDisk(TestPipeline process) throws IOException {
    SmallDisk disk = new SmallDisk(process.folder().resolve(".freshet"), 512);
    process.wrap(disk.enter(process.folder()));
    process.start();
    remotely(process, 0, "wait", "--timeout", "2m");
    transfers.start();
    transfers.awaitFlow();
    return disk;
  }

  /** This process does not see the disk, where a command would look the address up. */
  private static String remotely(TestPipeline process, int status, String... command) {
    String log = process.log();
    String url =
        log.substring(log.lastIndexOf("the API are at ")).replaceAll("(?s).*?(http[^,]+),.*", "$1");
    return process.expect(
        status,
        Stream.concat(Stream.of(command), Stream.of("--server", url)).toArray(String[]::new));
  }
}
