# shellcheck shell=bash
# The history of 500 applications for 90 days: its size, and the time that each route takes.
build history_bench
state=$(mktemp -d "$BUILD/history-bench.XXXXXX")
trap 'rm -rf "$state"' EXIT
"$BUILD/bin/history_bench" "$state"
