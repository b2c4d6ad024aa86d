package dev.freshet.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.app.status.Status;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import org.junit.jupiter.api.Test;

/** Several processes of a pipeline, played inside this one. */
class ClusterTest extends ClusterFixture {
  @Test
  void processesShareTheWorkAnswerAlikeAndHandOver() throws Exception {
    makeCluster(2, "");
    TestPipeline first = cluster.add();
    TestPipeline second = cluster.add();
    first.startHere();
    second.startHere();
    assertThat(cluster.awaitMembers(first, second)).isSameAs(first);
    second.catchUp();
    transfers.start();
    transfers.awaitFlow();

    Status seen = second.status();
    assertThat(seen.processes()).allSatisfy(it -> assertThat(it.channels()).hasSize(1));
    assertThat(seen.sources()).map(Status.Source::state).containsExactly("streaming");
    assertThat(second.expect(0, "status")).contains("leader", "follower");

    second.define(
        Transfers.TABLES,
        Transfers.SQL
            + "create dynamic table ids target_lag = '1 second' as select id from accounts;");
    second.expect(0, "deploy");
    assertThat(cluster.rows("select count(*) from ids"))
        .as("landed by both")
        .containsExactly("100");

    TestPipeline onDuckDb = cluster.add("");
    assertThatThrownBy(onDuckDb::startHere)
        .hasMessageContainingAll(
            "already running", first.url(), "DuckDB, which serves one process");

    first.stopHere();
    assertThat(cluster.awaitMembers(second)).isSameAs(second);
    transfers.awaitFlow();
    transfers.finishAndCheck(second::catchUp);
    assertThat(subjects(second))
        .as("what the first process registered, from the second's own registry")
        .contains(".table.branches-value");
  }

  private static String subjects(TestPipeline process) throws IOException {
    try (InputStream answer =
        URI.create(process.status().schemaRegistry() + "/subjects")
            .toURL()
            .openConnection(Proxy.NO_PROXY)
            .getInputStream()) {
      return new String(answer.readAllBytes(), UTF_8);
    }
  }
}
