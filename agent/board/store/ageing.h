// A record is full of clocks. Readers wind them on by themselves, so that a record need be written
// only when something else has happened.
#pragma once

#include "agent/board/record.h"

namespace giveway::board {

// What `record` will say after `elapsed`, if nothing happens.
[[nodiscard]] Record Aged(Record record, policy::Millis elapsed);

enum class Difference {
  kNone,
  kDrift,  // in figures that move all the time; they bear on which executor goes, not on whether
  kCause,  // of its wait, which people read and no decision does
  kSubstance,
};

// How far a record is from what readers take it to be, which is `before`.
[[nodiscard]] Difference Compare(Record before, Record after);

}  // namespace giveway::board
