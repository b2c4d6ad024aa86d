package dev.freshet.connectors.postgres;

import dev.freshet.connectors.postgres.Drift.Match;
import dev.freshet.connectors.source.Assignment;
import dev.freshet.connectors.source.Source;
import dev.freshet.connectors.source.SourceLog;
import dev.freshet.connectors.source.SourceUnavailableException;
import dev.freshet.schemas.plan.Table;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt at a Postgres source: it either takes the snapshots that are due, or follows the log.
 *
 * <p>A snapshot stands at a position. The tables that need none are first read from the log up to
 * exactly there, so that all tables agree when the snapshot commits and no change comes twice. So
 * are those whose inherited rows are doubtful, so that their history keeps every transaction.
 */
final class PostgresSource implements Source {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresSource.class);
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(5);

  private final Database database;
  private final Assignment assignment;
  private final SourceLog log;
  private final Takeover takeover;
  private final Set<Session> sessions = ConcurrentHashMap.newKeySet();
  private final Semaphore wakeUps = new Semaphore(0);
  private volatile long barrier;
  private volatile long acknowledged;
  private volatile boolean stopped;

  PostgresSource(Database database, Assignment assignment, SourceLog log) {
    this.database = database;
    this.assignment = assignment;
    this.log = log;
    this.takeover = new Takeover(database.slot(), assignment.tenure());
  }

  @Override
  public void run() throws InterruptedException {
    try {
      Session control = tracked(Session.open(database.url()));
      // Our marks must reach the log at once, and wait for no standby.
      control.execute("SET synchronous_commit = local; SET default_transaction_read_only = off");
      read(control);
    } catch (StaleTableException e) {
      LOG.warn("Reading {} again, since {}", PgName.of(e.table()), e.getMessage());
      log.invalidate(e.table());
    } catch (SQLException e) {
      throw new SourceUnavailableException(PostgresConnector.describe(database.url(), e));
    } finally {
      sessions.forEach(Session::close);
    }
  }

  private void read(Session control) throws SQLException, InterruptedException {
    Notes.forgetOtherTables(assignment, log);
    Drift drift = new Drift(database, assignment.tables(), control);
    takeover.displaceEarlierLeaders(control);
    database.slot().awaitRelease(control);
    measureRetention(control);
    Resumption resumption = Resumption.find(database, assignment, control);
    List<Match> matches = drift.match();
    if (resumption.startsOver() && !isAllToSnapshot()) {
      assignment.tables().forEach(log::invalidate);
      return;
    }
    prepare(control, matches);
    if (settleInheritance(control, drift, matches, resumption)) {
      return;
    }
    if (assignment.toSnapshot().isEmpty()) {
      follow(control, matches, resumption.position(), Optional.empty());
    } else {
      snapshot(control, drift, matches, resumption);
    }
  }

  /** Returns whether any table's lot has changed. The doubtful ones stay as they are. */
  private boolean settleInheritance(
      Session control, Drift drift, List<Match> matches, Resumption resumption)
      throws SQLException {
    List<Match> heirs = matches.stream().filter(this::isInherited).toList();
    Map<Integer, Fingerprint> fingerprints = drift.fingerprints(heirs);
    boolean changed = false;
    for (Match heir : heirs) {
      Fingerprint now = Objects.requireNonNull(fingerprints.get(heir.table().id()));
      Inheritance inheritance =
          resumption.startsOver()
              ? Inheritance.VOID
              : Inheritance.of(heir, now, assignment.notes(), control);
      if (inheritance == Inheritance.SOUND) {
        log.vouchFor(heir.table());
      } else if (inheritance == Inheritance.VOID) {
        log.invalidate(heir.table());
      }
      changed |= inheritance != Inheritance.DOUBTFUL;
    }
    return changed;
  }

  private void prepare(Session control, List<Match> matches) throws SQLException {
    List<Publication.Need> needs = matches.stream().map(Match::need).toList();
    Optional<String> obstacle = database.slot().obstacle(control);
    if (obstacle.isEmpty()) {
      obstacle = database.publication().obstacle(control, needs);
    }
    if (obstacle.isPresent()) {
      throw new SourceUnavailableException(obstacle.get());
    }
    database.publication().prepare(control, needs);
  }

  private void snapshot(Session control, Drift drift, List<Match> matches, Resumption resumption)
      throws SQLException, InterruptedException {
    Session reader = tracked(Session.openPatient(database.url()));
    Snapshot snapshot = takeSnapshot(control, reader, resumption.startsOver());
    List<Match> followed =
        matches.stream().filter(match -> !isToSnapshot(match) || isInherited(match)).toList();
    if (!followed.isEmpty()) {
      follow(control, followed, resumption.position(), Optional.of(snapshot));
    }

    Drift then = new Drift(database, assignment.toSnapshot(), reader);
    List<Match> due = then.match();
    for (Match match : due) {
      snapshot.lock(match.source());
    }
    // To a snapshot, a table that was truncated or rewritten after it looks empty.
    Map<Integer, Fingerprint> fingerprints = then.fingerprints(due);
    if (!drift.fingerprints(drift.match()).entrySet().containsAll(fingerprints.entrySet())) {
      throw new SourceUnavailableException("A table was altered as its snapshot began.");
    }
    long publicationOid = database.publication().state(control).orElseThrow().oid();

    log.beginSnapshot(
        assignment.toSnapshot(),
        snapshot.micros(),
        due.stream().mapToLong(match -> match.source().estimatedRows()).sum());
    for (Match match : due) {
      snapshot.copy(match.source(), match.encoder(), log, () -> measureRetention(control));
      Notes.keep(log, match.table(), Objects.requireNonNull(fingerprints.get(match.table().id())));
      Notes.keep(log, match.table(), LoggedColumns.of(match.source()));
    }
    Notes.keep(
        log,
        new Notes.Stream(database.slot().name(), database.publication().name(), publicationOid));
    log.commit(Lsn.toPosition(snapshot.position()));
  }

  private Snapshot takeSnapshot(Session control, Session reader, boolean startsOver)
      throws SQLException {
    Slot slot = database.slot();
    boolean renews = startsOver && slot.ours();
    if (renews) {
      slot.drop(control);
    }
    try (Session exporter = tracked(Session.openForReplication(database.url()))) {
      return Snapshot.take(renews ? Optional.of(slot.name()) : Optional.empty(), exporter, reader);
    }
  }

  /** Reads the log for some tables, for good or up to a snapshot's position. */
  private void follow(Session control, List<Match> matches, long from, Optional<Snapshot> until)
      throws SQLException, InterruptedException {
    Map<Integer, Fingerprint> known = new HashMap<>();
    List<FollowedTable> followed = new ArrayList<>();
    for (Match match : matches) {
      Table table = match.table();
      Supplier<StaleTableException> unknown =
          () -> new StaleTableException(table, "it has no fingerprint");
      followed.add(
          new FollowedTable(
              match, Notes.loggedColumns(assignment.notes(), table).orElseThrow(unknown)));
      if (!isInherited(match)) {
        known.put(table.id(), Notes.fingerprint(assignment.notes(), table).orElseThrow(unknown));
      }
    }
    List<Table> tables = matches.stream().map(Match::table).toList();
    Watermarks watermarks = new Watermarks(log, from);
    Watch watch = new Watch(database, control, assignment, log, watermarks, tables, known);
    watch.checkTables();

    LogReader reader = new LogReader(log, followed, watermarks, watch, until);
    try (LogTap tap = LogTap.open(database, from, reader, () -> acknowledged, wakeUps::release)) {
      if (until.isPresent()) {
        // The reader stops at the first transaction after the snapshot, so there must be one.
        watch.mark();
      }
      keepWatch(tap, watch, until.isEmpty());
    }
  }

  private void keepWatch(LogTap tap, Watch watch, boolean answersBarriers)
      throws SQLException, InterruptedException {
    long answered = 0;
    long checkedAt = System.nanoTime();
    while (!tap.hasEnded()) {
      long wanted = barrier;
      if (answersBarriers && wanted > answered) {
        watch.barrier(wanted);
        answered = wanted;
      } else {
        watch.beat();
      }
      if (System.nanoTime() - checkedAt > CHECK_INTERVAL.toNanos()) {
        watch.checkTables();
        watch.measureRetention();
        checkedAt = System.nanoTime();
      }
      if (wakeUps.tryAcquire(assignment.heartbeat().toMillis(), TimeUnit.MILLISECONDS)) {
        wakeUps.drainPermits();
      }
    }
  }

  private void measureRetention(Session control) {
    try {
      database.slot().state(control).ifPresent(slot -> log.retains(slot.retainedBytes()));
    } catch (SQLException e) {
      // A snapshot has a connection of its own, and must not fail for the sake of a gauge.
      LOG.debug("Cannot measure the slot: {}", PostgresConnector.describe(database.url(), e));
    }
  }

  private boolean isAllToSnapshot() {
    return assignment.toSnapshot().size() == assignment.tables().size();
  }

  private boolean isInherited(Match match) {
    return assignment.inherited().contains(match.table());
  }

  private boolean isToSnapshot(Match match) {
    return assignment.toSnapshot().stream().anyMatch(table -> table.id() == match.table().id());
  }

  private Session tracked(Session session) throws SQLException {
    sessions.add(session);
    if (stopped) {
      session.abort();
    }
    takeover.sign(session);
    return session;
  }

  @Override
  public void barrier(long number) {
    barrier = number;
    wakeUps.release();
  }

  @Override
  public void acknowledge(String position) {
    acknowledged = Lsn.fromPosition(position);
  }

  @Override
  public void stop() {
    stopped = true;
    sessions.forEach(Session::abort);
  }
}
