package dev.freshet.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Hundreds of channels that are slow to open must not keep the processes from settling. */
@Tag("extended")
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class ManyChannelsTest extends ClusterFixture {
  private static final int PARTITIONS = 6;
  private static final int TABLES = 50;

  /** Those of the transfers, and freshet_errors. */
  private static final int USUAL_TABLES = 5;

  private static final int CHANNELS = TABLES * PARTITIONS;

  @Test
  void theGroupSettlesThroughRestartsInTurnAndItsHealthFollowsProgress() throws Exception {
    makeCluster(
        PARTITIONS,
        IntStream.range(USUAL_TABLES, TABLES)
            .mapToObj(
                "create dynamic table one_%1$d target_lag = '1 minute' as select id from accounts where id = %1$d;\n"
                    ::formatted)
            .collect(Collectors.joining()));
    cluster.snowflake.delayOpenings(Duration.ofSeconds(2));
    TestPipeline[] all = {cluster.add(), cluster.add(), cluster.add()};
    for (TestPipeline process : all) {
      process.startHere();
    }
    all[2].catchUp();
    transfers.start();
    awaitSettled();
    int atFirst = cluster.snowflake.channelOpenings();
    assertThat(atFirst).isGreaterThanOrEqualTo(CHANNELS);

    for (TestPipeline process : all) {
      process.stopHere();
      process.startHere();
      cluster.awaitMembers(all);
      transfers.awaitFlow();
    }
    awaitSettled();
    assertThat(cluster.snowflake.channelOpenings() - atFirst)
        .as("each restart moves a third of the channels away and back, and no others")
        .isBetween(CHANNELS / 3, 2 * CHANNELS + 30);

    cluster.snowflake.holdCommits(table -> true);
    for (TestPipeline process : all) {
      cluster.awaitStatus(
          process, status -> status.consumerLagRecords() > 0 && status.lagSeconds() > 5);
      assertThat(process.expect(1, "status", "--check")).contains("table_lag");
    }
    cluster.snowflake.holdCommits(table -> false);
    transfers.finishAndCheck(all[0]::catchUp);
  }

  /** Rows flow for longer than a channel takes to open, and none is opened meanwhile. */
  private void awaitSettled() {
    AtomicInteger opened = new AtomicInteger();
    await()
        .atMost(EndToEnd.PATIENCE.multipliedBy(2))
        .during(Duration.ofSeconds(5))
        .until(
            () -> {
              int now = cluster.snowflake.channelOpenings();
              return opened.getAndSet(now) == now;
            });
    transfers.awaitFlow();
  }
}
