# shellcheck shell=bash
# A day in miniature of notebooks and a batch job, under several ways of sharing.
run_spark_benchmark notebooks "$@"
