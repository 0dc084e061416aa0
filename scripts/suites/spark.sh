# shellcheck shell=bash
# Giveway on real Spark clusters. Arguments go to pytest, such as -k parking.
need_spark
SPARK_HOME_OLDEST=$(spark_home "$SPARK_OLDEST")
SPARK_HOME_NEWEST=$(spark_home "$SPARK_NEWEST")
export SPARK_HOME_OLDEST SPARK_HOME_NEWEST
build_product
pytest tests/e2e --verbose --durations=0 --durations-min=5 "$@"
