package dev.freshet.connectors.mysql;

import dev.freshet.connectors.source.SourceUnavailableException;

/** An event's bytes make no sense. It is asked for again, like one that fails its checksum. */
final class DamagedEventException extends SourceUnavailableException {
  DamagedEventException(String fault) {
    super("An event of the binary log " + fault);
  }
}
