package dev.freshet.app.status;

import java.time.Instant;
import java.util.UUID;

/**
 * The news that an alert has started or ended. It is stored, and holds the alert's name as text so
 * that it can be read by a release which lacks that alert.
 *
 * @param id the same in every attempt to deliver it
 */
public record Notice(
    String id,
    Instant time,
    boolean firing,
    String alert,
    String severity,
    String subject,
    String message) {
  /** Which alert a notice is about. */
  record Key(String alert, String subject) {
    static Key of(Alert alert) {
      return new Key(alert.name().toString(), alert.subject());
    }
  }

  static Notice started(Alert alert, Instant time) {
    return new Notice(
        UUID.randomUUID().toString(),
        time,
        true,
        alert.name().toString(),
        alert.severity().toString(),
        alert.subject(),
        alert.message());
  }

  Notice ended(Instant end) {
    return new Notice(UUID.randomUUID().toString(), end, false, alert, severity, subject, message);
  }

  Key key() {
    return new Key(alert, subject);
  }
}
