package dev.freshet.app.cli;

import dev.freshet.app.common.Logging;
import dev.freshet.app.common.Plans;
import dev.freshet.app.common.Units;
import dev.freshet.app.pipeline.Checkup;
import dev.freshet.app.pipeline.Definition;
import dev.freshet.app.settings.Settings;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.plan.Table;
import picocli.CommandLine.Command;

@Command(
    name = "check",
    description = "Check the SQL, settings, sources and warehouse. Changes nothing.")
final class CheckCommand extends Subcommand {
  @Override
  public Integer call() {
    cli().startLog(Logging.Detail.ERRORS);
    Definition definition = Definition.read(cli().folder(), Settings.Credentials.NEEDED);
    Checkup checkup = Checkup.of(definition);
    checkup.warnings().forEach(warning -> err().println("warning: " + warning));
    if (!checkup.obstacles().isEmpty()) {
      checkup.obstacles().forEach(obstacle -> err().println("freshet: " + obstacle));
      return Cli.FAILED;
    }
    out()
        .printf(
            "%s is ready to run: %s, %s%s.%n",
            definition.name(),
            Units.count(definition.sql().sources().size(), "source"),
            Units.count(Plans.userTables(checkup.plan()).size(), "table"),
            others(checkup.plan()));
    return Cli.DONE;
  }

  private static String others(Plan plan) {
    return counted(withRole(plan, Table.Role.STREAM), "stream")
        + counted(plan.tasks().size(), "task")
        + counted(withRole(plan, Table.Role.TEST), "test");
  }

  private static long withRole(Plan plan, Table.Role role) {
    return plan.tables().stream().filter(table -> table.role() == role).count();
  }

  private static String counted(long count, String noun) {
    return count == 0 ? "" : ", " + Units.count(count, noun);
  }
}
