package dev.freshet.benchmarks;

import java.io.IOException;

/** The signals that freeze and wake a process, which Java cannot send itself. */
public enum Signal {
  STOP,
  CONT;

  public void sendTo(long process) throws IOException, InterruptedException {
    ProcessBuilder kill =
        new ProcessBuilder("sh", "-c", "kill -s \"$0\" \"$1\"", name(), Long.toString(process));
    if (kill.inheritIO().start().waitFor() != 0) {
      throw new IOException("Cannot send SIG" + name() + " to process " + process);
    }
  }
}
