package dev.freshet.app.pipeline;

import dev.freshet.app.common.FailedException;
import dev.freshet.app.common.Failures;
import dev.freshet.app.settings.Settings;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.registry.RegistryClient;
import dev.freshet.schemas.registry.RegistryException;
import dev.freshet.schemas.source.SourceTable;
import dev.freshet.sink.warehouse.Warehouse;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What {@code check} finds, beyond the mistakes that it throws. It changes nothing.
 *
 * @param obstacles what would keep a valid pipeline from running, each with its way out
 */
public record Checkup(Plan plan, List<String> warnings, List<String> obstacles) {
  public static Checkup of(Definition definition) {
    Settings settings = definition.settings();
    definition.folder().localData().checkName(settings.name());
    List<String> obstacles = new ArrayList<>();
    List<SourceTable> catalog = definition.inspect();
    Plan plan;
    try (Warehouse warehouse = Warehouses.of(definition.folder(), settings)) {
      plan = definition.plan(catalog, Optional.empty(), warehouse.limits());
      obstacles.addAll(warehouse.check(plan));
    }
    if (settings.kafka().isPresent()) {
      try (Topics topics = new Topics(definition.kafka(settings.kafka().get()), settings)) {
        topics.checkPartitions(topics.names());
      } catch (Topics.UnavailableException | FailedException e) {
        obstacles.add(Failures.describe(e));
      }
    }
    try {
      settings.registry().ifPresent(registry -> new RegistryClient(registry).subjects());
    } catch (RegistryException | IllegalArgumentException e) {
      obstacles.add(Failures.describe(e));
    }
    return new Checkup(plan, SqlWarnings.of(definition.sql(), catalog, plan), obstacles);
  }
}
