package io.giveway.spark;

/** Giveway cannot work here. The message says why, as a clause for the user. */
final class StandAside extends RuntimeException {
  private static final long serialVersionUID = 1;

  StandAside(String why) {
    super(why);
  }
}
