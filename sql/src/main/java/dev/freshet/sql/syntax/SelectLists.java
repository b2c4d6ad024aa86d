package dev.freshet.sql.syntax;

/** Edits a query's text. */
public final class SelectLists {
  private SelectLists() {}

  /** Adds a column to the outermost select list of a text that holds one SELECT with a FROM. */
  public static String adding(String sql, String column) {
    Tokens in = new Tokens("", sql);
    while (!in.at("SELECT")) {
      in.next();
    }
    Token last = in.next();
    int depth = 0;
    while (depth > 0
        || !in.at("FROM")
        || last.is("DISTINCT")
        || in.at("FROM", "FIRST")
        || in.at("FROM", "LAST")) {
      last = in.next();
      depth += last.is("(") ? 1 : last.is(")") ? -1 : 0;
    }
    return sql.substring(0, last.end())
        + (last.is(",") ? " " : ", ")
        + column
        + sql.substring(last.end());
  }
}
