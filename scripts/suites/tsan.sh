# shellcheck shell=bash
# The sidecar's tests under ThreadSanitizer. Arguments go to pytest.
# shellcheck source=scripts/lib/shuffle.sh
source scripts/lib/shuffle.sh

build_sanitized "$BUILD/tsan" -fsanitize=thread giveway-shuffle sidecar_test
"$BUILD/tsan/bin/sidecar_test" --gtest_brief=1
GIVEWAY_PREFIX=$BUILD/tsan run_shuffle_tests "$@"
