package dev.freshet.app.status;

import java.util.List;

/**
 * The processes of a pipeline.
 *
 * @param alerts about them, their disks and their place in Kafka
 */
public record Processes(List<Status.Process> all, List<Alert> alerts) {}
