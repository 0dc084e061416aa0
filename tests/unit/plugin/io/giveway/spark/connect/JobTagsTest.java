package io.giveway.spark.connect;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class JobTagsTest {
  private static final String TAGS = "spark.job.tags";

  @ParameterizedTest
  @ValueSource(strings = {"alice", "", "a_b@example.org", "Zoë Ng", "a\nb", "a_Session_b"})
  void theUserIsReadAsWritten(String user) {
    assertEquals(user, JobTags.connectUser(FakePool.jobOf(user)));
  }

  @Test
  void aClientsOwnTagsDoNotCount() {
    Properties job = FakePool.jobOf("alice");
    String own = "SparkConnect_SessionTag_User_alice_Session_1_Tag_" +
        FakePool.jobOf("bob").getProperty(TAGS);
    job.setProperty(TAGS, own + "," + job.getProperty(TAGS) + ",nightly");
    assertEquals("alice", JobTags.connectUser(job));
  }

  @Test
  void otherJobsHaveNoUser() {
    assertNull(JobTags.connectUser(null));
    Properties job = new Properties();
    assertNull(JobTags.connectUser(job));
    job.setProperty(TAGS, "spark-session-1,nightly");
    assertNull(JobTags.connectUser(job));
  }
}
