# shellcheck shell=bash
# SQL, iterative and streaming work through many reclaims, while our processes are killed.
run_spark_benchmark soak "$@"
