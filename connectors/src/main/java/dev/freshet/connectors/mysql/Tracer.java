package dev.freshet.connectors.mysql;

import dev.freshet.connectors.database.Shapes;
import dev.freshet.connectors.database.TableMapper;
import dev.freshet.connectors.database.Trace;
import dev.freshet.connectors.mysql.MySqlTable.MySqlColumn;
import dev.freshet.connectors.source.Baseline;
import dev.freshet.connectors.source.SourceStoppedException;
import dev.freshet.connectors.source.SourceUnavailableException;
import dev.freshet.schemas.plan.Column;
import dev.freshet.schemas.plan.Shape;
import dev.freshet.schemas.plan.Table;
import dev.freshet.schemas.source.DatabaseSource;
import dev.freshet.schemas.source.SourceTable;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds what has become of deployed tables. Only the log's DDL tells a rename from a new column.
 */
final class Tracer {
  private static final Logger LOG = LoggerFactory.getLogger(Tracer.class);

  private final DatabaseSource source;
  private final MySqlUrl url;
  private final Session session;
  private final Server server;
  private final Baseline baseline;

  /** A table as it is now, and a mapper with its shape. */
  record Traced(MySqlTable table, TableMapper mapper) {}

  Tracer(DatabaseSource source, MySqlUrl url, Session session, Server server, Baseline baseline) {
    this.source = source;
    this.url = url;
    this.session = session;
    this.server = server;
    this.baseline = baseline;
  }

  /**
   * It searches the log only for a table that looks different, or is known to have been altered.
   */
  Traced trace(TableMapper mapper, MySqlTable table, boolean altered) throws SQLException {
    Optional<Table> deployed = baseline.table(mapper.name());
    Optional<Shape> before = deployed.map(Shapes::of);
    Trace byName = Trace.byName("", before);
    if (deployed.filter(it -> MySqlName.of(it).equals(table.name())).isEmpty()) {
      return traced(mapper, table, before, byName);
    } else if (!altered && Shapes.describes(before.orElseThrow(), table)) {
      return traced(mapper, table, before, byName.along(before.get().trail()));
    }
    // The open transaction keeps DDL off the table, so catalog and position agree.
    session.execute("BEGIN");
    session.query("SELECT 1 FROM " + table.name() + " LIMIT 0", row -> true);
    MySqlTable now = new Catalog(session).table(table.name()).orElse(table);
    Position end = LogEnd.read(session).position();
    session.execute("COMMIT");
    Trace trace =
        replay(deployed.get(), now, mapper, end)
            .orElseGet(() -> byName.along(Optional.of(new Shape.Trail(end.toStored(), false))));
    return traced(mapper, now, before, trace);
  }

  private static Traced traced(
      TableMapper mapper, MySqlTable table, Optional<Shape> before, Trace trace) {
    return new Traced(table, mapper.with(Shapes.next(before, table, trace, mapper)));
  }

  /** Empty if the log that would tell is not there. */
  private Optional<Trace> replay(Table deployed, MySqlTable now, TableMapper mapper, Position end)
      throws SQLException {
    Shape before = Shapes.of(deployed);
    Optional<Position> read =
        baseline
            .position()
            .filter(unused -> Layout.stored(baseline.notes(), deployed).isPresent())
            .map(Position::fromStored);
    Optional<Shape.Trail> unread =
        before.trail().filter(trail -> read.isEmpty() || !read.get().includes(Position.of(trail)));
    Position from = unread.map(Position::of).or(() -> read).orElse(null);
    if (from == null || Gap.after(from, session).isPresent()) {
      return Optional.empty();
    }
    Replay replay = new Replay(now.name(), before, server.ignoresCaseOfNames(), from, end);
    if (!from.includes(end)) {
      try {
        // An id of its own, or the server would drop the connection that capture has.
        new BinlogStream().read(url, new SecureRandom().nextLong(), from, replay);
      } catch (RuntimeException e) {
        throw e;
      } catch (Exception e) {
        throw new SourceUnavailableException(url.describe(e));
      }
    }
    Set<Integer> captured = deployed.columns().stream().map(Column::id).collect(Collectors.toSet());
    return Optional.of(
        replay.trace(
            now,
            (id, name) ->
                captured.contains(id)
                    || (id > before.lastId()
                        && source.addNewColumns()
                        && !mapper.namesInExclude(name)),
            unread));
  }

  /** The deployed tables that have changed, as they are now. */
  List<SourceTable> changed(Table suspect) throws SQLException {
    List<SourceTable> changed = new ArrayList<>();
    for (Table deployed : baseline.tables()) {
      MySqlName name = MySqlName.of(deployed);
      MySqlTable table =
          new Catalog(session)
              .table(name)
              .orElseThrow(
                  () ->
                      new SourceStoppedException(
                          ("Table %s has been dropped or renamed, or is hidden from user %s."
                                  + " Put it back, or change TABLES and deploy.")
                              .formatted(name, server.account())));
      if (deployed.id() == suspect.id() || !Shapes.describes(Shapes.of(deployed), table)) {
        TableMapper mapper = TableMapper.of(source, url.defaultSchema(), deployed);
        changed.add(describe(deployed, trace(mapper, table, true)));
      }
    }
    return changed;
  }

  private SourceTable describe(Table deployed, Traced now) {
    TableFitness fitness = new TableFitness(session, server);
    Set<String> unfit = new HashSet<>();
    for (MySqlColumn column : now.mapper().untaken(deployed, now.table())) {
      fitness
          .obstacle(column.type())
          .ifPresent(
              why -> {
                unfit.add(column.name());
                LOG.warn(
                    "Column {} of {} is left out until a deploy. It {}",
                    column.name(),
                    now.table().name(),
                    why);
              });
    }
    return now.mapper().follow(now.table(), unfit);
  }
}
