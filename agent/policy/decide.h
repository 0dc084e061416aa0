// The policy. Pure: no clock, no I/O. The live loop, dry runs, replays and the simulator all call
// it.
#pragma once

#include "agent/policy/decision.h"
#include "agent/policy/memory.h"
#include "agent/policy/settings.h"
#include "agent/policy/snapshot.h"

namespace giveway::policy {

// Agents of different versions share by the rules of the oldest. See Snapshot::first_rules.
inline constexpr int kRulesVersion = 3;

struct Decided {
  Decision decision;
  Memory memory;  // for the next call
};

[[nodiscard]] Decided Decide(const Settings& settings, const Snapshot& snapshot,
                             const Memory& memory);

// For a round in which the agent heard of no change, and so keeps its last decision: the demand
// that it saw then has lasted until `now`.
[[nodiscard]] Memory KeepDecision(Memory memory, Millis now);

}  // namespace giveway::policy
