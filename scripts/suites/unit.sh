# shellcheck shell=bash
# The C++ unit, property and integration tests. Arguments go to ctest.
build all
ctest --test-dir "$BUILD" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
