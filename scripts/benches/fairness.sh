# shellcheck shell=bash
# 10,000 messy clusters in the simulator, checked for shares, waits and jobs. --seed N replays one.
build fairness_runs
"$BUILD/bin/fairness_runs" "$@"
