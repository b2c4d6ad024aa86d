package dev.freshet.connectors;

import dev.freshet.connectors.hook.MarkerHook;
import dev.freshet.connectors.source.Connector;
import dev.freshet.schemas.PipelineKafka;
import dev.freshet.schemas.plan.PlanHistory;
import dev.freshet.schemas.plan.QualifiedName;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/**
 * What outlasts a {@link Leader}, which is replaced after each failure of Kafka.
 *
 * @param id tells this capture's stored state from a rival's
 * @param backfills the new snapshots that have been asked for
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
    Set<Backfill> backfills,
    Cuts cuts,
    StatusBoard board) {

  /** A table of a source, or all of them. */
  record Backfill(String source, Optional<QualifiedName> table, CountDownLatch stored) {}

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
        new Cuts(),
        new StatusBoard(connectors.all().stream().map(Connector::name).toList(), clock));
  }
}
