package dev.freshet.app.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.app.common.FailedException;
import dev.freshet.app.common.Failures;
import dev.freshet.app.settings.Settings;
import dev.freshet.embedded.Folders;
import dev.freshet.embedded.Loopback;
import dev.freshet.schemas.StoredJson;
import dev.freshet.schemas.problem.InvalidPipelineException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;

/** The folder {@code .freshet}: who owns it, whose it is, and where each part keeps its data. */
public final class LocalData {
  private static final int LOCK_ATTEMPTS = 20;
  private static final long LOCK_PAUSE_MILLIS = 100;
  private static final StoredJson<Identity> IDENTITY =
      new StoredJson<>("The folder .freshet", Identity.class, 1);
  private static final StoredJson<Server> SERVER =
      new StoredJson<>("The running pipeline's address", Server.class, 1);

  /**
   * Whose data this is.
   *
   * @param instance lets a restarted process take its old place among the workers at once
   */
  record Identity(String pipeline, String instance) {}

  /** How to reach the process that holds the lock. The key stands in for the API's token. */
  public record Server(URI url, String key, long pid) {}

  /** A hold on the folder. The system lets go of it when the process ends, however it ends. */
  public interface Lock extends AutoCloseable {
    @Override
    void close();
  }

  private final Path folder;

  LocalData(Path folder) {
    this.folder = folder;
  }

  Path folder() {
    return folder;
  }

  Path kafka() {
    return folder.resolve("kafka");
  }

  Path state() {
    return folder.resolve("state");
  }

  Path scratch() {
    return folder.resolve("scratch");
  }

  Path loads() {
    return folder.resolve("loads");
  }

  Path warehouse() {
    return folder.resolve("warehouse");
  }

  /** The same from run to run while it is free, for the sake of the table topics' readers. */
  int registryPort() {
    try {
      return Loopback.rememberedPort(folder.resolve("registry-port"));
    } catch (IOException e) {
      throw new FailedException("Cannot keep local data: " + Failures.describe(e), e);
    }
  }

  /** Takes the folder for this process alone. It waits briefly, since other commands glance in. */
  public Lock own() throws InterruptedException {
    try {
      Files.createDirectories(folder);
      for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        Optional<Lock> lock = tryLock(false, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (lock.isPresent()) {
          Files.deleteIfExists(serverFile());
          return lock.get();
        }
        Thread.sleep(LOCK_PAUSE_MILLIS);
      }
    } catch (IOException e) {
      throw new FailedException("Cannot keep local data: " + Failures.describe(e), e);
    }
    throw new FailedException(
        server()
            .map(
                other ->
                    "This pipeline is already running, as process %d at %s. Stop that one first."
                        .formatted(other.pid(), other.url()))
            .orElse("Another freshet command is using " + folder + ". Wait for it, or stop it."));
  }

  /** Keeps the pipeline from starting, or is empty if it is running. */
  public Optional<Lock> holdIfStopped() {
    try {
      return tryLock(true, StandardOpenOption.READ);
    } catch (NoSuchFileException neverRan) {
      return Optional.of(() -> {});
    } catch (IOException e) {
      throw new FailedException("Cannot read local data: " + Failures.describe(e), e);
    }
  }

  /** What the last process to run has announced. It may have been killed since. */
  public Optional<Server> server() {
    return read(serverFile()).map(SERVER::decode);
  }

  Lock announce(Server server) {
    write(serverFile(), SERVER.encode(server));
    return () -> serverFile().toFile().delete();
  }

  Optional<Identity> identity() {
    return read(folder.resolve("pipeline.json")).map(IDENTITY::decode);
  }

  /** Marks new data as the pipeline's, and refuses data that has another name. */
  Identity claim(Settings.Located<String> name) {
    Optional<Identity> stored = identity();
    if (stored.isEmpty()) {
      Identity identity = new Identity(name.value(), UUID.randomUUID().toString());
      write(folder.resolve(".gitignore"), "*\n".getBytes(UTF_8));
      write(folder.resolve("pipeline.json"), IDENTITY.encode(identity));
      return identity;
    }
    checkName(name);
    return stored.get();
  }

  public void checkName(Settings.Located<String> name) {
    String stored = identity().map(Identity::pipeline).orElse(name.value());
    if (!stored.equals(name.value())) {
      throw new InvalidPipelineException(
          name.location(),
          ("The pipeline is named %s, but its data in .freshet was made under the name %s. Set"
                  + " `name: %2$s`. To start afresh, run `freshet destroy --yes` under that name first.")
              .formatted(name.value(), stored));
    }
  }

  /** Whether the folder, which the caller must own, holds nothing but its lock. */
  boolean isEmpty() {
    return Arrays.equals(folder.toFile().list(), new String[] {"lock"});
  }

  /** The caller must own the folder. */
  void delete() {
    try {
      Folders.delete(folder);
    } catch (IOException e) {
      throw new FailedException("Cannot delete local data: " + Failures.describe(e), e);
    }
  }

  private Path serverFile() {
    return folder.resolve("server.json");
  }

  private Optional<Lock> tryLock(boolean shared, StandardOpenOption... options) throws IOException {
    FileChannel channel = FileChannel.open(folder.resolve("lock"), options);
    Lock lock =
        () -> {
          try {
            channel.close();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    boolean held = false;
    try {
      held = channel.tryLock(0, Long.MAX_VALUE, shared) != null;
    } catch (OverlappingFileLockException heldByThisProcess) {
      // To the caller it is the same as another process.
    } finally {
      if (!held) {
        lock.close();
      }
    }
    return held ? Optional.of(lock) : Optional.empty();
  }

  private static Optional<byte[]> read(Path file) {
    try {
      return Optional.of(Files.readAllBytes(file));
    } catch (NoSuchFileException absent) {
      return Optional.empty();
    } catch (IOException e) {
      throw new FailedException("Cannot read local data: " + Failures.describe(e), e);
    }
  }

  /** Whole or not at all, and for the owner alone, as a temporary file is. */
  private void write(Path file, byte[] content) {
    try {
      Path draft = Files.createTempFile(folder, "draft", "");
      Files.write(draft, content, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new FailedException("Cannot keep local data: " + Failures.describe(e), e);
    }
  }
}
