package dev.freshet.sql.syntax;

import dev.freshet.schemas.problem.InvalidPipelineException;
import dev.freshet.schemas.problem.Location;
import dev.freshet.sql.syntax.Options.Value;
import dev.freshet.sql.syntax.Token.Kind;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Reads {@link Options}. */
final class OptionParser {
  private final Tokens in;
  private final Function<Token, String> withVariables;

  OptionParser(Tokens in, Function<Token, String> withVariables) {
    this.in = in;
    this.withVariables = withVariables;
  }

  /** Up to the end of the statement, AS or a closing parenthesis. */
  Options options() {
    Map<String, Options.Option> given = new LinkedHashMap<>();
    while (!in.at(";") && !in.at(")") && !in.at("AS") && !in.at("CREATE") && !in.at(Kind.END)) {
      addOption(given);
      in.accept(",");
    }
    return new Options(given);
  }

  Options one() {
    Map<String, Options.Option> given = new LinkedHashMap<>();
    addOption(given);
    return new Options(given);
  }

  private void addOption(Map<String, Options.Option> given) {
    if (!in.peek().isName() && !in.at(Kind.STRING)) {
      throw in.expected("an option");
    }
    Token option = in.next();
    in.expect("=");
    if (given.put(option.text(), new Options.Option(option.location(), value())) != null) {
      throw new InvalidPipelineException(
          option.location(), option.text() + " is given twice. Remove one.");
    }
  }

  private Value value() {
    if (in.at("(")) {
      return in.parenthesized(
          () ->
              in.peek(1).is("=")
                  ? new Value.Nested(options())
                  : new Value.Items(in.at(")") ? List.of() : in.list(this::string)));
    } else if (in.at(Kind.NUMBER)) {
      return new Value.Text(in.next().text());
    } else if (in.atName()) {
      return new Value.Word(in.dottedName("a value"));
    } else if (in.at("TRUE") || in.at("FALSE")) {
      return new Value.Word(new Name(List.of(in.peek().text()), in.next().location()));
    }
    return new Value.Text(string());
  }

  private String string() {
    if (!in.at(Kind.STRING) && !in.at(Kind.VARIABLE)) {
      throw in.expected("a value in single quotes");
    }
    Token value = in.next();
    if (in.peek().start() == value.end() && (in.at(Kind.WORD) || in.at(Kind.NUMBER))) {
      throw new InvalidPipelineException(
          value.location(), "This value holds a single quote. Write it twice.");
    }
    return withVariables.apply(value);
  }

  /** Reads a name that a string or a stage's reference holds. */
  static Name nameIn(String text, Location location) {
    Tokens name = new Tokens(location.file(), text);
    try {
      List<String> parts = name.dottedName("a name").parts();
      name.expect(Kind.END, "nothing more");
      return new Name(parts, location);
    } catch (InvalidPipelineException e) {
      throw new InvalidPipelineException(location, "Expected a name here, as in schema.name.");
    }
  }
}
