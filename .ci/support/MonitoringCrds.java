import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Prints the Prometheus Operator's PodMonitor and PrometheusRule as CRDs. No package holds the
 * operator's own files, so fields and types come from Fabric8's classes, which are generated from
 * its API. They lack its patterns and required fields.
 */
final class MonitoringCrds {
  private static final String PACKAGE = "io.fabric8.openshift.api.model.monitoring.v1.";

  private static final String CRD =
      """
      ---
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: %1$s.monitoring.coreos.com}
      spec:
        group: monitoring.coreos.com
        scope: Namespaced
        names: {plural: %1$s, kind: %2$s}
        versions:
          - name: v1
            served: true
            storage: true
            schema: {openAPIV3Schema: {type: object, properties: {spec: %3$s}}}
      """;

  public static void main(String[] arguments) throws ClassNotFoundException {
    for (String kind : List.of("PodMonitor", "PrometheusRule")) {
      String plural = kind.toLowerCase(Locale.ROOT) + "s";
      System.out.printf(CRD, plural, kind, schema(Class.forName(PACKAGE + kind + "Spec")));
    }
  }

  private static String schema(Type type) {
    if (type instanceof ParameterizedType generic) {
      Type[] arguments = generic.getActualTypeArguments();
      return generic.getRawType() == Map.class
          ? "{type: object, additionalProperties: " + schema(arguments[1]) + "}"
          : "{type: array, items: " + schema(arguments[0]) + "}";
    }
    Class<?> plain = (Class<?>) type;
    return switch (plain.getSimpleName()) {
      case "String" -> "{type: string}";
      case "Boolean" -> "{type: boolean}";
      case "Integer", "Long" -> "{type: integer}";
      case "IntOrString", "Quantity" -> "{x-kubernetes-int-or-string: true}";
      default ->
          Stream.of(plain.getDeclaredFields())
              .filter(field -> !Modifier.isStatic(field.getModifiers()))
              .filter(field -> !field.getName().equals("additionalProperties"))
              .map(MonitoringCrds::property)
              .collect(Collectors.joining(", ", "{type: object, properties: {", "}}"));
    };
  }

  /** A name that is a keyword of Java's, such as "for", has an underscore before it. */
  private static String property(Field field) {
    return "'" + field.getName().replaceFirst("^_", "") + "': " + schema(field.getGenericType());
  }
}
