package dev.freshet.app.cluster;

import dev.freshet.app.settings.WarehouseSettings;
import dev.freshet.sink.snowflake.SnowflakeSettings;
import java.util.Locale;

/** Which processes can work together: those that write to the same place. */
public final class Warehousing {
  private static final String DUCKDB = "DuckDB in process ";

  private Warehousing() {}

  /** No two processes have the same DuckDB, since it is a file in each one's local data. */
  public static String of(WarehouseSettings settings, String processId) {
    if (settings instanceof WarehouseSettings.Snowflake snowflake) {
      SnowflakeSettings account = snowflake.account();
      return "%s.%s in the Snowflake account %s"
          .formatted(
              account.database(), account.schema(), account.account().toLowerCase(Locale.ROOT));
    }
    return DUCKDB + processId;
  }

  static String refusal(Member refused, Member leader) {
    if (leader.warehouse().startsWith(DUCKDB)) {
      return ("This pipeline is already running with DuckDB, as process %s, and DuckDB serves one"
              + " process. Stop that one first. To run several, give all of them a Snowflake"
              + " `warehouse`.")
          .formatted(leader);
    }
    return ("This pipeline is already running, as process %s, and writes to %s. This process would"
            + " write to %s. Give it the same `warehouse` or another `name`, or stop the others first.")
        .formatted(
            leader,
            leader.warehouse(),
            refused.warehouse().startsWith(DUCKDB)
                ? "DuckDB, which serves one process"
                : refused.warehouse());
  }
}
