package dev.freshet.connectors.source;

/** A source cannot be reached or is busy, which may pass. The message holds no secret. */
public class SourceUnavailableException extends RuntimeException {
  public SourceUnavailableException(String message) {
    super(message);
  }
}
