# shellcheck shell=bash
# The status page in Chromium, metrics, alerts and the dashboard. Arguments go to pytest.
# shellcheck source=scripts/lib/ui.sh
source scripts/lib/ui.sh

need_browser
if ! core_only; then
  need_packages iproute2
  need_promtool
  need_spark
fi
build_product
export GIVEWAY_SCREENSHOTS=$BUILD/screenshots
run_pytest tests/ui "$@"
