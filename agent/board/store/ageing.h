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
  kSubstance,
};

// How far `actual` is from what readers take it to be.
[[nodiscard]] Difference Compare(const Record& expected, const Record& actual);

}  // namespace giveway::board
