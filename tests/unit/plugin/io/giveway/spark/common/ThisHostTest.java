package io.giveway.spark.common;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

final class ThisHostTest {
  @Test
  void anotherNameForOneOfItsAddressesIsItsOwn() {
    assertTrue(ThisHost.hasAddressOf("localhost"));
    assertFalse(ThisHost.hasAddressOf("127.0.0.2"));
  }
}
