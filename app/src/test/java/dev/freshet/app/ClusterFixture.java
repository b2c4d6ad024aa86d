package dev.freshet.app;

import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Gives a test a cluster and its load, and shows every process's log if the test fails. */
abstract class ClusterFixture {
  @TempDir Path root;
  TestCluster cluster;
  Transfers transfers;

  @RegisterExtension
  final AfterTestExecutionCallback showLogs =
      context -> {
        if (cluster != null
            && (context.getExecutionException().isPresent()
                || System.getProperty("freshet.test.log") != null)) {
          System.err.println(cluster.logs());
        }
      };

  void makeCluster(int partitions, String moreSql) throws SQLException {
    cluster = new TestCluster(root, partitions, Transfers.SQL + moreSql);
    transfers = new Transfers(cluster.database, cluster::rows);
  }

  @AfterEach
  final void endCluster() {
    try {
      if (transfers != null) {
        transfers.close();
      }
    } finally {
      if (cluster != null) {
        cluster.close();
      }
    }
  }
}
