package dev.freshet.app.status;

import dev.freshet.schemas.StoredJson;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What has been announced of a pipeline's alerts. Each list has the oldest first.
 *
 * @param writer the announcer that stored it
 * @param firing the start of each alert whose end has not been announced
 * @param unsent what the webhook has yet to take
 * @param recent the last few notices
 */
public record Announcements(
    String writer, List<Notice> firing, List<Notice> unsent, List<Notice> recent) {
  public static final Announcements NONE = new Announcements("", List.of(), List.of(), List.of());

  static final StoredJson<Announcements> FORMAT =
      new StoredJson<>("The record of alerts", Announcements.class, 1);

  private static final int MOST_UNSENT = 1000;
  private static final int MOST_RECENT = 50;

  /** Where announcements outlive a process. Both methods throw while it is out of reach. */
  interface Store {
    Optional<Announcements> load();

    void save(Announcements announcements);
  }

  Announcements with(Notice notice, boolean toSend) {
    Stream<Notice> others = firing.stream().filter(each -> !each.key().equals(notice.key()));
    return new Announcements(
        writer,
        Stream.concat(others, Stream.of(notice).filter(Notice::firing)).toList(),
        toSend ? append(unsent, notice, MOST_UNSENT) : unsent,
        append(recent, notice, MOST_RECENT));
  }

  Announcements withFirstSent() {
    return new Announcements(writer, firing, unsent.stream().skip(1).toList(), recent);
  }

  Announcements writtenBy(String announcer) {
    return new Announcements(announcer, firing, unsent, recent);
  }

  private static List<Notice> append(List<Notice> notices, Notice notice, int most) {
    return Stream.concat(notices.stream(), Stream.of(notice))
        .skip(Math.max(0, notices.size() + 1 - most))
        .toList();
  }
}
