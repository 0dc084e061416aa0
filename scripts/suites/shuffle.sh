# shellcheck shell=bash
# The sidecar, against Spark's client classes and against misuse. Arguments go to pytest.
# shellcheck source=scripts/lib/shuffle.sh
source scripts/lib/shuffle.sh

build giveway-shuffle
GIVEWAY_PREFIX=$BUILD run_shuffle_tests "$@"
