package dev.freshet.connectors.postgres;

import dev.freshet.connectors.database.Shapes;
import dev.freshet.connectors.postgres.Drift.Match;
import dev.freshet.connectors.postgres.PgTable.PgColumn;
import dev.freshet.schemas.plan.Shape;
import dev.freshet.schemas.plan.Table;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How far the rows that a table has taken over from its predecessor can be trusted. */
enum Inheritance {
  /** With the log they make the table. */
  SOUND,
  /** The log still gives true versions of each key, but only a snapshot gives every row. */
  DOUBTFUL,
  /** Nothing but a snapshot helps. */
  VOID;

  private static final Logger LOG = LoggerFactory.getLogger(Inheritance.class);

  static Inheritance of(Match match, Fingerprint now, Map<String, String> notes, Session session)
      throws SQLException {
    Table table = match.table();
    Fingerprint before = Notes.fingerprint(notes, table).orElse(null);
    LoggedColumns logged = Notes.loggedColumns(notes, table).orElse(null);
    if (before == null || logged == null || before.oid() != now.oid()) {
      return VOID;
    }
    Optional<String> doubt = before.unloggedChange(now, match.source());
    if (doubt.isEmpty() && logged.mayBeMistakenFor(LoggedColumns.of(match.source()))) {
      doubt = Optional.of("one column has been dropped and another added");
    }
    if (doubt.isEmpty() && !hasTrueInitialValues(match, before, session)) {
      doubt = Optional.of("it is not known what its rows have in a new column");
    }
    if (doubt.isEmpty()) {
      return SOUND;
    }
    LOG.info("Reading {} again, since {}", match.source().name(), doubt.get());
    return table.key().isEmpty() ? VOID : DOUBTFUL;
  }

  private static boolean hasTrueInitialValues(Match match, Fingerprint before, Session session)
      throws SQLException {
    Map<String, String> kept = InitialValues.kept(match.source(), session);
    Shape shape = Shapes.of(match.table());
    return match.columns().stream()
        .filter(column -> !before.columns().containsKey(column.number()))
        .map(PgColumn::name)
        .allMatch(
            name ->
                shape
                    .field(name)
                    .flatMap(Shape.Field::initial)
                    .equals(Optional.ofNullable(kept.get(name))));
  }
}
