package dev.freshet.app.pipeline;

import dev.freshet.app.common.FailedException;
import dev.freshet.app.common.Failures;
import dev.freshet.app.deploy.PlanChange.Loss;
import dev.freshet.app.deploy.Proposal;
import dev.freshet.app.deploy.Revision;
import dev.freshet.connectors.source.SourceUnavailableException;
import dev.freshet.schemas.plan.Limits;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.registry.RegistryException;
import dev.freshet.schemas.source.SourceTable;
import dev.freshet.sql.StoredSql;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The deploy of the folder's SQL with which a process starts. While a source or the registry is
 * down it stays pending, and the plan that is already deployed goes on serving.
 */
final class Deployment {
  private static final Logger LOG = LoggerFactory.getLogger(Deployment.class);
  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(8);

  private final Definition definition;
  private final Redeploy redeploy;
  private final Limits limits;
  private final Clock clock;
  private final CompletableFuture<Void> done = new CompletableFuture<>();
  private Optional<List<SourceTable>> inspected = Optional.empty();
  private Duration pause = SHORTEST_PAUSE;
  private Instant due = Instant.MIN;
  private volatile Optional<String> obstacle = Optional.empty();

  Deployment(Definition definition, Redeploy redeploy, Limits limits, Clock clock) {
    this.redeploy = redeploy;
    this.definition = definition;
    this.limits = limits;
    this.clock = clock;
  }

  /** Does the slow part of an attempt, and finds most mistakes, with no need of Kafka. */
  void rehearse() {
    if (!replaces() && Backbone.mayExist(definition)) {
      return;
    }
    try {
      List<SourceTable> catalog = definition.inspect();
      definition.plan(catalog, Optional.empty(), limits);
      inspected = Optional.of(catalog);
    } catch (SourceUnavailableException e) {
      postpone(e);
    }
  }

  /** Tries to deploy if it is time to. It throws what waiting cannot mend. */
  void attempt(Backbone backbone) {
    if (done.isDone() || clock.instant().isBefore(due)) {
      return;
    }
    try {
      if (replaces() || backbone.plans().latest().isEmpty()) {
        deploy(backbone);
      } else {
        compare(backbone);
      }
      finish(backbone);
    } catch (SourceUnavailableException | Topics.UnavailableException e) {
      postpone(e);
    } catch (RegistryException e) {
      if (!e.isPassing()) {
        throw e;
      }
      postpone(e);
    }
  }

  private boolean replaces() {
    return redeploy.asked() || isEmbedded();
  }

  private boolean isEmbedded() {
    return definition.settings().kafka().isEmpty();
  }

  private void deploy(Backbone backbone) {
    Optional<List<SourceTable>> known = inspected;
    inspected = Optional.empty();
    Planning planning =
        new Planning() {
          @Override
          public List<SourceTable> catalog(Definition deployed, Optional<Plan> live) {
            return known.orElseGet(deployed::inspect);
          }
        };
    Loss accepted =
        redeploy.allowDrop() ? Loss.FOR_GOOD : isEmbedded() ? Loss.DERIVABLE : Loss.NONE;
    DeployOrder order =
        new DeployOrder(
            Optional.of(definition.files()),
            Revision.Cause.RUN,
            Optional.empty(),
            accepted,
            false,
            planning);
    Deployer deployer = new Deployer(definition, backbone, limits, clock);
    if (replaces()) {
      Proposal proposal = deployer.deploy(order);
      if (proposal.verdict() == Proposal.Verdict.REFUSED) {
        throw proposal.change().refusal(accepted);
      }
    } else {
      deployer.deployIfFirst(order);
    }
  }

  /** Leaves the deployed plan alone, and says so if it was made from other SQL. */
  private void compare(Backbone backbone) {
    Revision deployed = backbone.plans().latestRevision().orElseThrow();
    if (!deployed.files().equals(StoredSql.withoutSecrets(definition.files()))) {
      LOG.warn(
          "The folder's SQL differs from plan {}, which stays deployed. `freshet deploy` replaces it.",
          deployed.version());
    }
  }

  /** Completes when the pipeline has the plan that it will run. */
  CompletableFuture<Void> done() {
    return done;
  }

  /** Why the deploy is pending, if it is. */
  Optional<String> obstacle() {
    return obstacle;
  }

  private void finish(Backbone backbone) {
    Plan plan = backbone.plans().latest().orElseThrow();
    backbone.topics().createForTables(plan);
    try {
      backbone.topics().applyRetention(plan);
    } catch (FailedException | Topics.UnavailableException e) {
      LOG.warn("{} The topics keep the retention that they have.", e.getMessage());
    }
    obstacle = Optional.empty();
    done.complete(null);
  }

  private void postpone(RuntimeException cause) {
    Optional<String> reason = Optional.of(Failures.describe(cause));
    if (!reason.equals(obstacle)) {
      LOG.warn("Cannot deploy the SQL yet, and will keep trying. {}", reason.get());
    }
    obstacle = reason;
    due = clock.instant().plus(pause);
    pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
  }
}
