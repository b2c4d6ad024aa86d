package dev.freshet.app.pipeline;

/**
 * What a starting process may do to a pipeline that has a plan.
 *
 * @param asked whether the folder's SQL replaces it, as it always does on the embedded broker
 */
public record Redeploy(boolean asked, boolean allowDrop) {
  public static final Redeploy USUAL = new Redeploy(false, false);
}
