package dev.freshet.app.repair;

import dev.freshet.app.repair.reconcile.Reconciler;
import dev.freshet.app.repair.replay.Replayer;
import java.time.Clock;

/** The repairs of one term as the leader. Closing it ends their jobs. */
public final class Repairs implements RepairApi, AutoCloseable {
  private static final String REPLAY = "replay";

  private final Host host;
  private final Jobs jobs;
  private final Replayer replayer;

  /** Begins by removing what a replay has left whose process was killed. */
  public Repairs(Host host, Clock clock) {
    this.host = host;
    this.jobs = new Jobs(clock);
    this.replayer = new Replayer(host, clock);
    jobs.start(REPLAY, job -> replayer.tidyIfPossible());
  }

  @Override
  public Backfilling backfill(Backfill request) {
    return Backfills.start(host, request);
  }

  @Override
  public Ticket replay(Replay request) {
    return jobs.start(REPLAY, job -> replayer.replay(request, job));
  }

  @Override
  public Ticket dropReplay(DropReplay request) {
    return jobs.start(REPLAY, job -> replayer.drop(request.into()));
  }

  @Override
  public Ticket reconcile(Reconcile request) {
    return jobs.start("reconciliation", job -> Reconciler.run(host, request.names(), job));
  }

  @Override
  public JobState follow(Follow request) {
    return jobs.follow(request);
  }

  @Override
  public void close() {
    jobs.close();
  }
}
