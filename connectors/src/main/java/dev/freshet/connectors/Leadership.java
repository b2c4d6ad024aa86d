package dev.freshet.connectors;

import dev.freshet.connectors.hook.MarkerHook;
import dev.freshet.connectors.source.Connector;
import dev.freshet.schemas.PipelineKafka;
import dev.freshet.schemas.plan.PlanHistory;
import java.time.Clock;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What outlasts a {@link Leader}, which is replaced after each failure of Kafka.
 *
 * @param id tells this capture's stored state from a rival's
 * @param backfills the sources that have been asked to take a new snapshot
 */
record Leadership(
    String id,
    PipelineKafka kafka,
    Connectors connectors,
    List<MarkerHook> hooks,
    PlanHistory plans,
    Clock clock,
    Doorbell doorbell,
    Barriers barriers,
    Set<String> backfills,
    StatusBoard board) {

  static Leadership begin(
      PipelineKafka kafka,
      Connectors connectors,
      List<MarkerHook> hooks,
      PlanHistory plans,
      Clock clock) {
    return new Leadership(
        UUID.randomUUID().toString(),
        kafka,
        connectors,
        hooks,
        plans,
        clock,
        new Doorbell(),
        new Barriers(),
        ConcurrentHashMap.newKeySet(),
        new StatusBoard(connectors.all().stream().map(Connector::name).toList(), clock));
  }
}
