package dev.freshet.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.Assumptions;

/**
 * A file system that a test can fill: a tmpfs in a mount namespace of its own, so on Linux only.
 */
final class SmallDisk implements AutoCloseable {
  private final Process holder;
  private final Path folder;

  /**
   * It covers the folder, for those who {@link #enter}. The test is skipped where that is not
   * allowed.
   */
  SmallDisk(Path folder, int megabytes) throws IOException {
    this.folder = Files.createDirectories(folder);
    holder =
        new ProcessBuilder(
                "sh",
                "-c",
                "exec unshare -rm sh -c 'mount -t tmpfs -o size=\"$1\"m tmpfs \"$0\" && echo mounted && exec cat' \"$0\" \"$1\"",
                folder.toString(),
                Integer.toString(megabytes))
            .redirectErrorStream(true)
            .start();
    String said = holder.inputReader(UTF_8).readLine();
    Assumptions.assumeTrue("mounted".equals(said), "Cannot mount a tmpfs here: " + said);
  }

  /** What to put before a command, so that it sees the disk. */
  List<String> enter(Path workingFolder) {
    return List.of(
        "nsenter",
        "-t",
        Long.toString(holder.pid()),
        "-U",
        "-m",
        "--preserve-credentials",
        "sh",
        "-c",
        "cd \"$0\" && exec \"$@\"",
        workingFolder.toString());
  }

  /** Takes whatever space there is, and may be called again when some has come free. */
  void fill() throws IOException {
    try (OutputStream out =
        Files.newOutputStream(filler(), StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
      for (byte[] block = new byte[1 << 16]; ; ) {
        out.write(block);
      }
    } catch (IOException full) {
      assertThat(full).hasMessageContaining("No space left");
    }
  }

  void free() throws IOException {
    Files.delete(filler());
  }

  private Path filler() {
    return Path.of("/proc/" + holder.pid() + "/root" + folder, "filler");
  }

  @Override
  public void close() {
    holder.destroyForcibly();
  }
}
