# shellcheck shell=bash
# The cost of a decision and of a simulation, and what each factor of an executor's price is worth.
build policy_bench
"$BUILD/bin/policy_bench" examples/queues.toml tests/bench/policy/prices.toml
