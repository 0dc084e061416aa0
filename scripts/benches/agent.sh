# shellcheck shell=bash
# An agent's memory and CPU on a quiet cluster.
run_spark_benchmark agent "$@"
