# shellcheck shell=bash
# clang-format, clang-tidy, ruff, shellcheck, javac -Xlint. An argument limits clang-tidy's paths.
need_packages clang-format-19 clang-tidy-19 shellcheck git
need_python

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

sources '*.cpp' '*.h' '*.java' | xargs -0 clang-format-19 --dry-run --Werror
sources '*.sh' scripts/{demo,test,bench} .ci/run | xargs -0 shellcheck --external-sources
ruff check --quiet --no-cache
ruff format --quiet --no-cache --check
run-clang-tidy-19 -p "$BUILD" -j "$(nproc)" -quiet -extra-arg=-Wno-ambiguous-reversed-operator "$@"
