package dev.freshet.app;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** Copies, packs and unpacks a folder's files. */
final class FolderArchive {
  private FolderArchive() {}

  static void copy(Path from, Path to) throws IOException {
    for (Path file : files(from)) {
      Files.write(ensureParent(to.resolve(from.relativize(file))), Files.readAllBytes(file));
    }
  }

  static void pack(Path folder, Predicate<String> leftOut, Path archive) throws IOException {
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
      for (Path file : files(folder)) {
        String name = folder.relativize(file).toString();
        if (!leftOut.test(name)) {
          zip.putNextEntry(new ZipEntry(name));
          Files.copy(file, zip);
        }
      }
    }
  }

  static void unpack(Path archive, Predicate<String> leftOut, Path folder) throws IOException {
    try (ZipInputStream zip = new ZipInputStream(Files.newInputStream(archive))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        if (!leftOut.test(entry.getName())) {
          Files.write(ensureParent(folder.resolve(entry.getName())), zip.readAllBytes());
        }
      }
    }
  }

  private static List<Path> files(Path folder) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      return paths.filter(Files::isRegularFile).sorted().toList();
    }
  }

  private static Path ensureParent(Path file) throws IOException {
    Files.createDirectories(file.getParent());
    return file;
  }
}
