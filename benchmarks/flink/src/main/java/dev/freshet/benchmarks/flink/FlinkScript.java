package dev.freshet.benchmarks.flink;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Runs a file of Flink SQL on a local cluster, with settings given as key=value, until it is
 * killed.
 */
public final class FlinkScript {
  private FlinkScript() {}

  public static void main(String[] arguments) throws Exception {
    Map<String, String> settings = new HashMap<>();
    for (String setting : List.of(arguments).subList(1, arguments.length)) {
      int equals = setting.indexOf('=');
      settings.put(setting.substring(0, equals), setting.substring(equals + 1));
    }
    TableEnvironment tables = TableEnvironment.create(Configuration.fromMap(settings));
    for (String statement : Files.readString(Path.of(arguments[0])).split(";\n", -1)) {
      if (!statement.isBlank()) {
        tables.executeSql(statement).await();
      }
    }
  }
}
