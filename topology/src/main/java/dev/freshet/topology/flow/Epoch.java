package dev.freshet.topology.flow;

import dev.freshet.schemas.log.Command;
import java.time.Instant;
import java.util.Set;

/** An epoch as its marker closed it. While it is open, its times are the previous marker's. */
public record Epoch(long number, Instant time, Instant sourceTime, Lineup lineup, Orders orders) {
  /** Whether a table's operators run for the first time. */
  public boolean starts(int table) {
    return number == lineup.since() && lineup.started().contains(table);
  }

  /** Whether a table is still getting the rows that its inputs had before it. */
  public boolean fills(int table) {
    return (lineup.isPreparing() || isEmpty()) && lineup.newcomers().contains(table);
  }

  /** Whether it is one of those that follow a deploy and have no changes. */
  public boolean isEmpty() {
    return lineup.followsDeploy() && number < lineup.since() + Command.Deploy.EMPTY_EPOCHS;
  }

  public boolean isLastEmpty() {
    return isEmpty() && number == lineup.since() + Command.Deploy.EMPTY_EPOCHS - 1;
  }

  /** Whether a new plan takes over from an earlier one with this epoch. */
  public boolean switchesPlans() {
    return lineup.followsDeploy() && number == lineup.since();
  }

  /** The ids of the tables that the previous epoch was the last of. */
  public Set<Integer> droppedTables() {
    return number == lineup.since() ? lineup.dropped() : Set.of();
  }

  public Epoch with(Orders other) {
    return new Epoch(number, time, sourceTime, lineup, other);
  }
}
