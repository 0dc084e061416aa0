# shellcheck shell=bash
# 10,000 seeds of faults against the real agent, in the simulator. --seed N replays one.
build fault_runs
"$BUILD/bin/fault_runs" "$@"
