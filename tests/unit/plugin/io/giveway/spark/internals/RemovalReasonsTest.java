package io.giveway.spark.internals;

import static io.giveway.spark.internals.RemovalReasons.KILLED_BY_DRIVER;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

final class RemovalReasonsTest {
  private static final String OURS = "Giveway gave it back: it is another application's turn.";

  private final RemovalReasons reasons = new RemovalReasons();

  @Test
  void eachAnnouncementOfOurKillIsRewordedAndNothingElse() {
    reasons.add("1", OURS);
    assertEquals(OURS, reasons.reword("1", KILLED_BY_DRIVER));
    assertEquals(OURS, reasons.reword("1", KILLED_BY_DRIVER));
    assertEquals("worker lost", reasons.reword("1", "worker lost"));
    assertEquals(KILLED_BY_DRIVER, reasons.reword("2", KILLED_BY_DRIVER));
  }

  @Test
  void anIdThatIsUsedAgainHasNoReason() {
    reasons.add("1", OURS);
    reasons.forget("1");
    assertEquals(KILLED_BY_DRIVER, reasons.reword("1", KILLED_BY_DRIVER));
  }

  @Test
  void aNameCannotBecomeMarkup() {
    reasons.add("1", "Giveway for <b x=\"y\">&lt;\nمهر");
    assertEquals("Giveway for _b x=_y___lt;_مهر", reasons.reword("1", KILLED_BY_DRIVER));
  }

  @Test
  void theOldestIsDropped() {
    for (int id = 0; id <= RemovalReasons.KEPT; id++) reasons.add("" + id, OURS);
    assertEquals(KILLED_BY_DRIVER, reasons.reword("0", KILLED_BY_DRIVER));
    assertEquals(OURS, reasons.reword("1", KILLED_BY_DRIVER));
  }
}
