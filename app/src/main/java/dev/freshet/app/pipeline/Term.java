package dev.freshet.app.pipeline;

import dev.freshet.app.common.Resources;
import dev.freshet.connectors.Capture;
import dev.freshet.schemas.plan.Limits;
import java.time.Clock;

/**
 * What runs in one process only: the leader's. It is made when a process is elected and closed when
 * it is replaced, so nothing here outlives a term unless it is stored in Kafka.
 */
final class Term implements AutoCloseable {
  private final Resources resources = new Resources();
  private final Capture capture;

  private final Deployer deployer;

  Term(Definition definition, Backbone backbone, Limits limits, Clock clock) {
    this.deployer = new Deployer(definition, backbone, limits, clock);
    this.capture =
        resources.add(
            Capture.start(
                backbone.kafka(),
                backbone.registry(),
                new DeployedSources(definition, backbone.plans()),
                backbone.plans(),
                clock));
  }

  Deployer deployer() {
    return deployer;
  }

  Capture capture() {
    return capture;
  }

  @Override
  public void close() {
    resources.close();
  }
}
