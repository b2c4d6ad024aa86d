package dev.freshet.app.status;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.OptionalLong;

/**
 * A data test, in the newest epoch that the workers have finished, which a hold keeps from readers.
 *
 * @param onFailure {@code warn} or {@code hold}
 * @param failingRows empty until the test has seen all rows
 * @param errors rows for which it cannot be evaluated, which fail it too
 */
public record TestSummary(String name, String onFailure, OptionalLong failingRows, long errors) {
  @JsonIgnore
  public boolean isFailing() {
    return failingRows.orElse(0) > 0 || errors > 0;
  }

  /** Whether it keeps the warehouse where it is. */
  @JsonIgnore
  public boolean isHolding() {
    return isFailing() && onFailure.equals("hold");
  }

  @JsonIgnore
  public String verdict() {
    if (isFailing()) {
      return isHolding() ? "holding" : "failing";
    }
    return failingRows.isPresent() ? "passing" : "building";
  }
}
