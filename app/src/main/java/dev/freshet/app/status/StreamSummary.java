package dev.freshet.app.status;

import java.time.Instant;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * A stream, in the newest epoch that the workers have finished.
 *
 * @param rows its backlog: what a read would give. Empty until the stream is whole.
 * @param oldestChange when the oldest unread change was captured
 * @param consumer the task that moves its offset
 */
public record StreamSummary(
    String name,
    OptionalLong rows,
    Optional<Instant> oldestChange,
    OptionalDouble oldestChangeAgeSeconds,
    Optional<String> consumer) {}
