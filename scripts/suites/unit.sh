# shellcheck shell=bash
# The C++ unit, property and integration tests. Arguments go to ctest.
build all
if core_only; then export GIVEWAY_SAMPLE=1; fi
ctest --test-dir "$BUILD" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
