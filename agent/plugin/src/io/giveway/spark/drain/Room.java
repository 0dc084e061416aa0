package io.giveway.spark.drain;

import io.giveway.spark.common.Message;

/** What an executor can take, in bytes. */
final class Room {
  final String executor;
  long onHeap;
  long offHeap;
  long disk;
  Message address = new Message();

  Room(String executor) {
    this.executor = executor;
  }

  static Room of(Message answer) {
    Room room = new Room(answer.text("id"));
    room.onHeap = answer.number("on_heap");
    room.offHeap = answer.number("off_heap");
    room.disk = answer.number("disk");
    room.address = answer;
    return room;
  }
}
