package dev.freshet.sql.task;

import dev.freshet.schemas.problem.InvalidPipelineException;
import dev.freshet.sql.bind.QueryBinder;
import dev.freshet.sql.syntax.Name;
import dev.freshet.sql.syntax.Term;
import java.util.List;
import java.util.stream.Stream;

/** Questions about expressions as written. */
final class Terms {
  private Terms() {}

  /** The term and all within it, but for the queries of subqueries. */
  static Stream<Term> parts(Term term) {
    List<Term> operands = List.of();
    if (term instanceof Term.Operator operator) {
      operands = operator.arguments();
    } else if (term instanceof Term.Call call) {
      operands = call.arguments();
    } else if (term instanceof Term.Cast cast) {
      operands = List.of(cast.value());
    } else if (term instanceof Term.Subquery subquery) {
      operands = subquery.values();
    }
    return Stream.concat(Stream.of(term), operands.stream().flatMap(Terms::parts));
  }

  static Stream<Name> columns(Term term) {
    return parts(term).filter(Name.class::isInstance).map(Name.class::cast);
  }

  static List<Term> conjuncts(Term term) {
    return term instanceof Term.Operator and && and.name().equals("AND")
        ? and.arguments().stream().flatMap(part -> conjuncts(part).stream()).toList()
        : List.of(term);
  }

  /** Refuses what needs more rows than the one that is being changed. */
  static void checkRowWise(Term term) {
    for (Term part : parts(term).toList()) {
      if (part instanceof Term.Call call && QueryBinder.readsSeveralRows(call.name())) {
        throw new InvalidPipelineException(
            call.location(),
            "%s reads several rows, and this value belongs to one. Compute it in a subquery of USING or FROM."
                .formatted(call.name()));
      }
    }
  }
}
