package dev.freshet.app.pipeline;

import dev.freshet.app.deploy.PlanChange;
import dev.freshet.app.deploy.Proposal;
import dev.freshet.app.deploy.Proposal.Verdict;
import dev.freshet.app.deploy.Revision;
import dev.freshet.schemas.plan.Limits;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.problem.InvalidPipelineException;
import dev.freshet.schemas.source.SourceTable;
import dev.freshet.sql.SqlFile;
import dev.freshet.sql.StoredSql;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Plans SQL against the sources as they are now, and appends the plan to the plans topic. The
 * capture leader does the rest. It keeps nothing of its own, so any process may have one.
 */
final class Deployer {
  private static final Logger LOG = LoggerFactory.getLogger(Deployer.class);

  private final Definition own;
  private final Backbone backbone;
  private final Limits limits;
  private final Clock clock;

  Deployer(Definition own, Backbone backbone, Limits limits, Clock clock) {
    this.own = own;
    this.backbone = backbone;
    this.limits = limits;
    this.clock = clock;
  }

  /**
   * Returns before the plan is live. It replaces a plan that is still on its way.
   *
   * @throws InvalidPipelineException if the SQL cannot be planned
   * @throws SourceUnavailableException if a source cannot be reached
   */
  synchronized Proposal deploy(DeployOrder order) {
    while (true) {
      Optional<Proposal> proposal = attempt(order, backbone.standing());
      if (proposal.isPresent()) {
        return proposal.get();
      }
    }
  }

  /** Does nothing if there is a plan, or if another process comes first with one. */
  synchronized void deployIfFirst(DeployOrder order) {
    Standing standing = backbone.standing();
    if (standing.latest().isEmpty()) {
      attempt(order, standing);
    }
  }

  /** Empty if the plans have changed meanwhile. */
  private Optional<Proposal> attempt(DeployOrder order, Standing standing) {
    List<SqlFile> files =
        order
            .files()
            .map(StoredSql::withoutSecrets)
            .orElseGet(() -> standing.live().or(standing::latest).orElseThrow().files());
    Definition definition = own.withDeployed(files);
    List<SourceTable> catalog =
        order.planning().catalog(definition, standing.live().map(Revision::plan));
    Function<Optional<Plan>, Plan> planner =
        previous -> order.planning().plan(definition, catalog, previous, limits);

    Optional<Plan> live = standing.live().map(Revision::plan);
    Optional<Revision> pending = standing.pending();
    Optional<Revision> same =
        standing.wanted().filter(wanted -> wanted.files().equals(files) && fits(wanted, planner));
    if (same.isPresent()) {
      Verdict verdict =
          pending.isEmpty()
              ? Verdict.UNCHANGED
              : order.dryRun() ? Verdict.REHEARSED : Verdict.ACCEPTED;
      PlanChange change = PlanChange.between(live, same.get().plan());
      return Optional.of(new Proposal(verdict, same.get().version(), change, OptionalInt.empty()));
    }
    Plan plan = standing.next(planner);
    PlanChange change = PlanChange.between(live, plan);
    Verdict verdict =
        !change.beyond(order.accepted()).isEmpty()
            ? Verdict.REFUSED
            : order.dryRun() ? Verdict.REHEARSED : Verdict.ACCEPTED;
    if (verdict == Verdict.ACCEPTED) {
      Revision revision =
          new Revision(
              backbone.provide(plan),
              live.map(Plan::version).orElse(0),
              files,
              order.cause(),
              order.label(),
              clock.instant(),
              change.toString());
      boolean mayHaveMoved = pending.isPresent();
      if ((mayHaveMoved && !backbone.standing().equals(standing))
          || !backbone.plans().append(revision)) {
        return Optional.empty();
      }
      LOG.info("Deployed plan {}: {}.", plan.version(), change);
    }
    OptionalInt supersedes = pending.stream().mapToInt(Revision::version).findAny();
    return Optional.of(new Proposal(verdict, plan.version(), change, supersedes));
  }

  private static boolean fits(Revision revision, Function<Optional<Plan>, Plan> planner) {
    try {
      return planner.apply(Optional.of(revision.plan())).version() == revision.version();
    } catch (InvalidPipelineException e) {
      // What counts is whether it can follow the live plan, which is tried next.
      return false;
    }
  }
}
