# shellcheck shell=bash
# Giveway on real standalone clusters. Arguments go to pytest, such as -k parking.
# shellcheck source=scripts/lib/release.sh
source scripts/lib/release.sh
# shellcheck source=scripts/lib/connect.sh
source scripts/lib/connect.sh

need_spark
core_only || need_other_sparks
core_only || need_first_release
core_only || need_connect
build_product
run_pytest tests/e2e "$@"
