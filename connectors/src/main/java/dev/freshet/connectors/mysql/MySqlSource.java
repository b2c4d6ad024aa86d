package dev.freshet.connectors.mysql;

import dev.freshet.connectors.database.Shapes;
import dev.freshet.connectors.source.Assignment;
import dev.freshet.connectors.source.Source;
import dev.freshet.connectors.source.SourceLog;
import dev.freshet.connectors.source.SourceUnavailableException;
import dev.freshet.schemas.plan.Shape;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.source.DatabaseSource;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt at a MySQL source: it either takes the snapshots that are due, or follows the log.
 *
 * <p>A snapshot stands at a position. The tables that need none are first read from the log up to
 * there, so that all tables agree when the snapshot commits and no change comes twice.
 */
final class MySqlSource implements Source {
  private static final Logger LOG = LoggerFactory.getLogger(MySqlSource.class);

  private final DatabaseSource source;
  private final MySqlUrl url;
  private final Assignment assignment;
  private final SourceLog log;
  private final Watch watch;
  private final BinlogStream stream = new BinlogStream();
  private final Set<Session> sessions = ConcurrentHashMap.newKeySet();
  private volatile boolean stopped;

  MySqlSource(DatabaseSource source, MySqlUrl url, Assignment assignment, SourceLog log) {
    this.source = source;
    this.url = url;
    this.assignment = assignment;
    this.log = log;
    watch = new Watch(assignment);
  }

  @Override
  public void run() throws Exception {
    try {
      Session control = tracked(Session.open(url));
      Server server = Server.describe(control);
      List<String> schemas =
          assignment.tables().stream().map(table -> MySqlName.of(table).schema()).toList();
      List<String> obstacles = server.obstacles(control, schemas);
      if (!obstacles.isEmpty()) {
        throw new SourceUnavailableException(obstacles.get(0));
      }
      read(control, new Drift(source, url.defaultSchema(), server));
    } catch (SQLException | IOException e) {
      throw new SourceUnavailableException(url.describe(e));
    } finally {
      sessions.forEach(Session::abort);
    }
  }

  private void read(Session control, Drift drift) throws Exception {
    Layout.forgetOtherTables(assignment, log);
    try {
      Map<Table, Layout> followed = followedLayouts();
      if (!assignment.inherited().isEmpty()) {
        settleInheritance(control, drift, followed);
      } else if (assignment.toSnapshot().isEmpty()) {
        follow(control, drift, followed, Optional.empty());
      } else {
        snapshot(control, drift, followed);
      }
    } catch (StaleTablesException e) {
      // Asking for a snapshot that cannot be taken would hold up the pipeline's other sources.
      drift.requireFit(drift.match(e.tables(), control), control);
      for (Table table : e.tables()) {
        LOG.warn("Reading {} again, since {}", MySqlName.of(table), e.getMessage());
        log.invalidate(table);
      }
    }
  }

  /** Those of the tables whose rows are right as of the position. */
  private Map<Table, Layout> followedLayouts() {
    Map<Table, Layout> layouts = new LinkedHashMap<>();
    List<Table> unknown = new ArrayList<>();
    for (Table table : assignment.tables()) {
      if (!assignment.toSnapshot().contains(table) || assignment.inherited().contains(table)) {
        Layout.stored(assignment.notes(), table)
            .filter(
                layout -> unreadTrail(table).isPresent() || layout.isLike(Layout.planned(table)))
            .ifPresentOrElse(layout -> layouts.put(table, layout), () -> unknown.add(table));
      }
    }
    if (!unknown.isEmpty()) {
      throw new StaleTablesException(unknown, "its columns in the log are not known");
    }
    return layouts;
  }

  /** Present while the log holds DDL that has been planned for, but not read. */
  private Optional<Shape.Trail> unreadTrail(Table table) {
    Position position = Position.fromStored(assignment.position().orElseThrow());
    return Shapes.of(table).trail().filter(trail -> !position.includes(Position.of(trail)));
  }

  /** A table that needs a snapshot is first read up to the DDL, for the sake of its history. */
  private void settleInheritance(Session control, Drift drift, Map<Table, Layout> followed)
      throws Exception {
    for (Table heir : assignment.inherited()) {
      Optional<Shape.Trail> unsettled = unreadTrail(heir).filter(trail -> !trail.settled());
      if (unsettled.isPresent()) {
        follow(control, drift, followed, unsettled.map(Position::of));
        throw new StaleTablesException(List.of(heir), "it was altered with logging off");
      }
      log.vouchFor(heir);
    }
  }

  private void snapshot(Session control, Drift drift, Map<Table, Layout> others) throws Exception {
    List<Table> due = assignment.toSnapshot();
    drift.requireFit(drift.match(due, control), control);
    List<MySqlName> names = due.stream().map(MySqlName::of).distinct().toList();
    long estimatedRows = 0;
    for (MySqlName name : names) {
      estimatedRows += new Catalog(control).estimatedRows(name);
    }
    Session reader = tracked(Session.openPatient(url));
    Snapshot snapshot = Snapshot.take(names, control, reader);
    // No DDL can pass the snapshot, so what the catalog says from here on holds at its position.
    Map<Table, MySqlTable> sources = drift.match(due, control);
    Charsets charsets = Charsets.load(control, sources.values());
    Position position = snapshot.taken().position();
    if (!others.isEmpty()) {
      position = follow(control, drift, others, Optional.of(position));
    }

    log.beginSnapshot(due, snapshot.taken().micros(), estimatedRows);
    for (Map.Entry<Table, MySqlTable> entry : sources.entrySet()) {
      MySqlTable from = entry.getValue();
      snapshot.copy(from, drift.encoder(entry.getKey(), from), charsets, log);
      Layout.planned(entry.getKey()).keep(log, entry.getKey());
    }
    if (others.isEmpty()) {
      // The log that held their outcomes may have been skipped.
      assignment.notes().keySet().stream()
          .filter(key -> key.startsWith(PreparedChanges.KEY_PREFIX))
          .forEach(key -> log.note(key, null));
    }
    log.commit(position.toStored());
  }

  /** Reads the log for good, or until it has passed a position. Returns where it has got to. */
  private Position follow(
      Session control, Drift drift, Map<Table, Layout> layouts, Optional<Position> until)
      throws Exception {
    Position from = Position.fromStored(assignment.position().orElseThrow());
    Optional<String> gap = Gap.after(from, control);
    if (gap.isPresent()) {
      throw Gap.stop(source.name(), gap.get());
    }
    if (until.isPresent() && from.includes(until.get())) {
      return from;
    }
    Charsets charsets =
        Charsets.load(
            control,
            layouts.entrySet().stream()
                .flatMap(
                    it ->
                        Stream.of(it.getValue(), Layout.planned(it.getKey()))
                            .map(layout -> layout.toTable(Shapes.of(it.getKey()))))
                .toList());
    FollowedTables tables =
        new FollowedTables(layouts, drift::encoder, charsets, drift.server().ignoresCaseOfNames());
    Bookmark bookmark = new Bookmark(log, from);
    Thread watcher = new Thread(() -> keepWatch(control, bookmark), "freshet-mysql-watch");
    watcher.setDaemon(true);
    if (until.isEmpty()) {
      watcher.start();
    }
    try {
      stream.read(
          url,
          assignment.tenure().readerId(source.name()),
          from,
          new LogReader(assignment, source.name(), log, tables, bookmark, until));
    } finally {
      watcher.interrupt();
      watcher.join();
    }
    return bookmark.position();
  }

  private void keepWatch(Session session, Bookmark bookmark) {
    try {
      stream.fail(Gap.stop(source.name(), watch.keep(session, bookmark, stream)));
    } catch (SQLException | InterruptedException | RuntimeException | Error e) {
      stream.fail(e);
    }
  }

  private Session tracked(Session session) {
    sessions.add(session);
    if (stopped) {
      session.abort();
    }
    return session;
  }

  @Override
  public void barrier(long number) {
    watch.barrier(number);
  }

  @Override
  public void acknowledge(String position) {
    // MySQL keeps its log for a set time, whoever reads it.
  }

  @Override
  public void stop() {
    stopped = true;
    stream.fail(new CancellationException());
    sessions.forEach(Session::abort);
  }
}
