package io.giveway.spark.drain;

import io.giveway.spark.common.Message;

/** One block's way to one place, and what came of it. */
final class Copy {
  enum Place { PEER_MEMORY, LOCAL_DISK, PEER_DISK }

  enum Outcome { NOT_TRIED, DONE, BLOCK_FAILED, PEER_FAILED }

  final Block block;
  final Place place;
  final Room room;
  Outcome outcome = Outcome.NOT_TRIED;
  String problem = "";

  Copy(Block block, Place place, Room room) {
    this.block = block;
    this.place = place;
    this.room = room;
  }

  /** Takes an executor's word on it. */
  void note(Message result) {
    problem = result.text("problem");
    if (result.is("destination_failed")) {
      outcome = Outcome.PEER_FAILED;
    } else {
      outcome = problem.isEmpty() ? Outcome.DONE : Outcome.BLOCK_FAILED;
    }
  }
}
