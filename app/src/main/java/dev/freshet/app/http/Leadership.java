package dev.freshet.app.http;

import java.net.URI;
import java.util.Optional;

/** Who answers the leader's routes. */
public interface Leadership {
  /** For a pipeline of one process. */
  Leadership ALWAYS_HERE =
      new Leadership() {
        @Override
        public boolean isHere() {
          return true;
        }

        @Override
        public Optional<URI> elsewhere() {
          return Optional.empty();
        }
      };

  /** Whether this process leads, and is ready to. */
  boolean isHere();

  /** The leader's API, if that is another process. */
  Optional<URI> elsewhere();
}
