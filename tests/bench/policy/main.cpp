#include <fmt/core.h>

#include "agent/sim/reader.h"
#include "tests/bench/policy/benches.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "usage: policy_bench LARGE-SCENARIO PRICE-SCENARIO\n");
    return 2;
  }
  const auto large = giveway::sim::ReadScenario(argv[1]);
  const auto prices = giveway::sim::ReadScenario(argv[2]);
  if (!large || !prices) {
    fmt::print(stderr, "{}\n", (large ? prices : large).error().message);
    return 2;
  }
  // Decisions come first: their memory is measured as the peak of the process.
  bool met = giveway::bench::MeasureDecisions();
  met &= giveway::bench::MeasureSimulation(*large);
  met &= giveway::bench::MeasurePriceFactors(*prices);
  fmt::print("\n{}\n", met ? "Every target is met." : "A target is MISSED.");
  return met ? 0 : 1;
}
