package dev.freshet.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.embedded.Folders;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Pipelines that releases have stored, each with its broker's topics, its state and its warehouse.
 * Every later release must go on from them. Never write one again: add one for each release that
 * changes a format, by running this test with {@code -Dfreshet.store=VERSION}.
 */
class UpgradeTest extends EndToEnd {
  private static final Path STORED = Path.of("src/test/stored");
  private static final String SETTINGS =
      "name: stored\npartitions: 2\nhttp: {port: 0}\nretention: {tables: forever}\n";
  private static final String SQL =
      """
      create table customers (id number primary key, tier varchar);
      create table orders (id number primary key, customer number, amount number(8, 2));
      create stage landing url = 'file://./landing';
      copy into customers from @landing/customers/;
      copy into orders from @landing/orders/;
      create history table tiers on table customers;
      create stream unread on table orders;
      create dynamic table by_tier target_lag = '1 second' as
        select tier, sum(amount) as total, min(amount) as least, count(distinct customer) as buyers
        from orders o join customers c on c.id = o.customer group by 1;
      create dynamic table largest target_lag = '1 second' as
        select customer, id from orders
        qualify row_number() over (partition by customer order by amount desc) = 1;
      create dynamic table running target_lag = '1 second' as
        select id, sum(amount) over (partition by customer order by id) as so_far from orders;
      """;

  static List<Path> archives() throws IOException {
    try (Stream<Path> files = Files.list(STORED)) {
      return files.sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("archives")
  void goesOnFromAllThatWasStored(Path archive) throws Exception {
    unpack(archive);
    goOnAndCheck();
  }

  @ParameterizedTest
  @MethodSource("archives")
  void goesOnFromTheTopicsAlone(Path archive) throws Exception {
    unpack(archive);
    Folders.delete(freshet.folder().resolve(".freshet/state"));
    Folders.delete(freshet.folder().resolve(".freshet/warehouse"));
    goOnAndCheck();
  }

  @Test
  @EnabledIfSystemProperty(named = "freshet.store", matches = ".+")
  void storeThisRelease() throws Exception {
    freshet.write("freshet.yaml", SETTINGS);
    freshet.write("pipeline.sql", SQL);
    freshet.write("landing/customers/1.csv", "1,gold\n2,gold\n3,iron\n");
    freshet.write("landing/orders/1.csv", "1,1,10.50\n2,1,20\n3,2,5\n4,3,7\n");
    freshet.startHere();
    freshet.catchUp();
    assertThat(freshet.rows("select count(*) from running")).containsExactly("4");
    freshet.stopHere();

    // With the files gone, their rows can come from nowhere but what is stored.
    Folders.delete(freshet.folder().resolve("landing"));
    Path archive = STORED.resolve(System.getProperty("freshet.store") + ".zip");
    try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", true))) {
      copy(freshet.folder(), zip.getPath("/"));
    }
  }

  private void goOnAndCheck() throws Exception {
    freshet.write("landing/customers/2.csv", "2,iron\n");
    freshet.write("landing/orders/2.csv", "2,1,1\n5,3,8\n");
    freshet.startHere();
    freshet.catchUp();

    assertThat(freshet.rows("select * from by_tier"))
        .containsExactlyInAnyOrder("gold,11.50,1.00,1", "iron,20.00,5.00,2");
    assertThat(freshet.rows("select * from largest"))
        .containsExactlyInAnyOrder("1,1", "2,3", "3,5");
    assertThat(freshet.rows("select so_far from running order by id"))
        .containsExactly("10.50", "11.50", "5.00", "7.00", "15.00");
    assertThat(freshet.rows("select id, tier, is_current from tiers"))
        .containsExactlyInAnyOrder("1,gold,true", "2,gold,false", "2,iron,true", "3,iron,true");
    assertThat(freshet.expect(0, "stream", "read", "unread", "--format", "csv").lines())
        .filteredOn(line -> line.contains("INSERT"))
        .hasSize(5);
    assertThat(freshet.status().planVersion()).as("no table was built again").isOne();
  }

  private void unpack(Path archive) throws IOException {
    Folders.delete(freshet.folder());
    try (FileSystem zip = FileSystems.newFileSystem(archive)) {
      copy(zip.getPath("/"), freshet.folder());
    }
  }

  /** Leaves out what speaks only of the machine: ports and RocksDB's own log. */
  private static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> paths = Files.walk(from)) {
      for (Path path : paths.toList()) {
        Path target = to.resolve(from.relativize(path).toString());
        if (Files.isDirectory(path)) {
          Files.createDirectories(target);
        } else if (!path.getFileName().toString().matches("(registry-)?port|LOG.*")) {
          Files.copy(path, target);
        }
      }
    }
  }
}
