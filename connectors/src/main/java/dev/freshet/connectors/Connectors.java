package dev.freshet.connectors;

import dev.freshet.connectors.source.Connector;
import dev.freshet.schemas.plan.Plan;
import dev.freshet.schemas.problem.InvalidPipelineException;
import dev.freshet.schemas.source.DatabaseSource;
import dev.freshet.schemas.source.SourceDefinition;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The connectors of the plan in force. A database's is replaced only when its options change. */
final class Connectors {
  private final Function<Plan, List<Connector>> planned;
  private volatile List<Connector> current;
  private volatile Optional<String> trouble = Optional.empty();

  private Connectors(Function<Plan, List<Connector>> planned, List<Connector> first) {
    this.planned = planned;
    this.current = first;
  }

  /** The same under every plan. */
  static Connectors fixed(List<Connector> connectors) {
    return new Connectors(plan -> connectors, connectors);
  }

  static Connectors following(
      PlannedSources sources, Function<SourceDefinition, Connector> factory) {
    Map<Object, Connector> known = new HashMap<>();
    return new Connectors(
        plan -> {
          Map<Object, Connector> wanted = new LinkedHashMap<>();
          for (SourceDefinition source : sources.of(plan)) {
            Object key = source instanceof DatabaseSource database ? options(database) : source;
            wanted.put(key, known.computeIfAbsent(key, unused -> factory.apply(source)));
          }
          known.keySet().retainAll(wanted.keySet());
          return List.copyOf(wanted.values());
        },
        List.of());
  }

  /** Only the leader's thread calls this. */
  void follow(Plan plan) {
    try {
      current = planned.apply(plan);
      trouble = Optional.empty();
    } catch (InvalidPipelineException e) {
      trouble =
          Optional.of(
              "This process cannot read the sources of plan %d. %s"
                  .formatted(plan.version(), e.getMessage()));
    }
  }

  List<Connector> all() {
    return current;
  }

  Optional<Connector> named(String name) {
    return current.stream().filter(connector -> connector.name().equals(name)).findFirst();
  }

  /** Why a source that the plan reads has no connector. */
  String whyMissing(String name) {
    return trouble.orElse("The deployed plan reads it, but has no CREATE SOURCE " + name + ".");
  }

  /** All that defines a source but its place in the files, which any edit above it moves. */
  private static List<Object> options(DatabaseSource source) {
    return List.of(
        source.name(),
        source.engine(),
        source.url(),
        source.tables().stream().map(choice -> List.of(choice.table(), choice.alias())).toList(),
        source.schema(),
        source.excluded().stream().map(Connectors::column).toList(),
        source.types().stream().map(it -> List.of(column(it.column()), it.type())).toList(),
        source.addNewColumns(),
        source.slot(),
        source.publication(),
        source.published());
  }

  private static List<Object> column(DatabaseSource.ColumnChoice choice) {
    return List.of(choice.table(), choice.column());
  }
}
