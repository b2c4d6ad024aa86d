package dev.freshet.app.pipeline;

import dev.freshet.app.common.FailedException;
import dev.freshet.app.common.Failures;
import dev.freshet.app.common.Resources;
import dev.freshet.app.repair.replay.ReplayTopics;
import dev.freshet.app.settings.Settings;
import dev.freshet.connectors.Sources;
import dev.freshet.connectors.source.SourceUnavailableException;
import dev.freshet.schemas.PipelineKafka;
import dev.freshet.schemas.problem.InvalidPipelineException;
import dev.freshet.schemas.registry.RegistryClient;
import dev.freshet.schemas.registry.SchemaRegistry;
import dev.freshet.schemas.source.SourceDefinition;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Removes what a pipeline has created. After a failure it can be run again. */
public final class Destroyer {
  private static final int WORKER_SESSION_SECONDS = 20;

  private Destroyer() {}

  /** Gives {@code report} a line for each thing as it goes. Local data goes last. */
  public static void destroy(Definition definition, Consumer<String> report)
      throws InterruptedException {
    Settings settings = definition.settings();
    LocalData local = definition.folder().localData();
    local.checkName(settings.name());
    try (Resources resources = new Resources()) {
      resources.add(local.own());
      Optional<Topics> topics =
          settings
              .kafka()
              .map(cluster -> resources.add(new Topics(definition.kafka(cluster), settings)));
      if (topics.isPresent()) {
        awaitNoWorkers(topics.get());
      }
      Sources.destroy(definition.sql().sources(), definition.name()).forEach(report);
      if (settings.registry().isPresent()) {
        SchemaRegistry registry = new RegistryClient(settings.registry().get());
        String prefix = new PipelineKafka(definition.name(), 1, Map.of()).tableTopicPrefix();
        for (String subject : registry.subjects()) {
          if (subject.startsWith(prefix)) {
            registry.delete(subject);
            report.accept("Deleted the subject " + subject);
          }
        }
      }
      if (topics.isPresent()) {
        PipelineKafka kafka = definition.kafka(settings.kafka().orElseThrow());
        if (topics.get().names().contains(kafka.plansTopic())) {
          destroyDeployedSources(definition, kafka, report);
        }
        resources
            .add(new ReplayTopics(kafka))
            .deleteAll()
            .forEach(topic -> report.accept("Deleted the topic " + topic));
      }
      topics.ifPresent(
          ours -> ours.deleteAll().forEach(topic -> report.accept("Deleted the topic " + topic)));
      boolean hadData = !local.isEmpty();
      local.delete();
      if (hadData) {
        report.accept("Deleted the local data in .freshet");
      }
    }
  }

  /** Another folder may have deployed sources that this one lacks. Their databases may be gone. */
  private static void destroyDeployedSources(
      Definition own, PipelineKafka kafka, Consumer<String> report) {
    Set<String> known =
        own.sql().sources().stream().map(SourceDefinition::name).collect(Collectors.toSet());
    try (PlanLog plans = PlanLog.open(kafka)) {
      List<SourceDefinition> others =
          plans.latestRevision().stream()
              .flatMap(latest -> own.withDeployed(latest.files()).sql().sources().stream())
              .filter(source -> !known.contains(source.name()))
              .toList();
      Sources.destroy(others, own.name()).forEach(report);
    } catch (InvalidPipelineException | SourceUnavailableException e) {
      report.accept(
          "A source that only the deployed SQL has may keep its slot and publication. Drop them yourself. "
              + Failures.describe(e));
    }
  }

  private static void awaitNoWorkers(Topics topics) throws InterruptedException {
    for (int waited = 0; topics.hasWorkers(); waited++) {
      if (waited == WORKER_SESSION_SECONDS) {
        throw new FailedException("Another process is running this pipeline. Stop it first.");
      }
      Thread.sleep(1000);
    }
  }
}
