package dev.freshet.app.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import dev.freshet.app.settings.HttpSettings;
import dev.freshet.schemas.Secret;
import java.io.IOException;
import java.security.MessageDigest;
import java.time.Clock;
import java.util.Objects;
import java.util.Optional;

/**
 * Decides who may use the API.
 *
 * @param token from the settings; without one, any program on this machine may
 * @param localKey works like the token, and is known to those who can read the pipeline's local
 *     data
 */
record Access(Optional<Secret> token, Secret localKey, Clock clock) {
  private static final String BEARER = "Bearer ";

  /**
   * Refuses a request that may not be answered, or answers one that is about signing in.
   *
   * @return whether the request is still to be answered
   */
  boolean admit(Exchange exchange, Headers headers) throws IOException {
    boolean opensConsole = exchange.uses("GET") && exchange.path().equals(ConsoleRoutes.PAGE);
    // A link from anywhere may lead to the console, which changes nothing and cannot be framed.
    if (!opensConsole) {
      checkOrigin(headers);
    }
    Optional<SignIn> signIn = token.map(secret -> new SignIn(secret, clock));
    if (signIn.isPresent() && exchange.uses("POST") && exchange.path().equals(SignIn.PATH)) {
      signIn.get().submit(exchange, headers);
      return false;
    }
    if (signIn.isPresent() && signIn.get().admits(headers)) {
      return true;
    }
    if (signIn.isPresent() && opensConsole && !headers.containsKey("Authorization")) {
      SignIn.showForm(exchange, /* failed= */ false);
      return false;
    }
    checkToken(headers);
    return true;
  }

  private static void checkOrigin(Headers headers) {
    String origin = headers.getFirst("Origin");
    boolean ownPage =
        origin == null || origin.replaceFirst("^https?://", "").equalsIgnoreCase(host(headers));
    if (!ownPage || "cross-site".equals(headers.getFirst("Sec-Fetch-Site"))) {
      throw new Refusal(403, "Requests from other web pages are refused.");
    }
  }

  private static String host(Headers headers) {
    return Objects.requireNonNullElse(headers.getFirst("Host"), "");
  }

  private void checkToken(Headers headers) {
    if (token.isPresent()) {
      String given = Objects.requireNonNullElse(headers.getFirst("Authorization"), "");
      if (!carries(given, token.get()) && !carries(given, localKey)) {
        throw new Refusal(
            401,
            "This pipeline needs its http.token. Put it in FRESHET_TOKEN, or send the header"
                + " Authorization: Bearer TOKEN.");
      }
    } else if (!HttpSettings.isLoopback(host(headers).replaceFirst(":\\d+$", ""))) {
      // A web page whose own name resolves to this machine would otherwise count as ours.
      throw new Refusal(
          403, "Without an http.token, the API answers only as localhost or 127.0.0.1.");
    }
  }

  private static boolean carries(String header, Secret secret) {
    return header.regionMatches(true, 0, BEARER, 0, BEARER.length())
        && MessageDigest.isEqual(
            header.substring(BEARER.length()).strip().getBytes(UTF_8),
            secret.reveal().getBytes(UTF_8));
  }
}
