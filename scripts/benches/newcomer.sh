# shellcheck shell=bash
# A newcomer's time to first result: on an empty cluster, with stock Spark, with Giveway.
run_spark_benchmark newcomer "$@"
