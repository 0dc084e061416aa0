# shellcheck shell=bash
# Includes, clang-format, clang-tidy, ruff, mypy and shellcheck. An argument limits clang-tidy's paths.
# javac -Xlint is part of the build.
# shellcheck source=scripts/lib/includes.sh
source scripts/lib/includes.sh

need_packages "${LINT_PACKAGES[@]}"
need_python

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

check_includes
sources '*.cpp' '*.h' '*.java' '*.js' | xargs -0 clang-format-19 --dry-run --Werror
sources '*.sh' scripts/{demo,test,bench,package} deploy/packaging/{deb/post*,deb/prerm,*.bash} .ci/run | xargs -0 shellcheck --external-sources
ruff check --quiet --no-cache
ruff format --quiet --no-cache --check
mypy --strict --no-error-summary --cache-dir "$BUILD/mypy" agent/notebook/giveway_notebook \
  deploy/packaging/wheel
# A copy, because the other suites configure the build again while this runs.
mkdir -p "$BUILD/lint"
cp "$BUILD/compile_commands.json" "$BUILD/lint"
# The extra arguments let clang parse RapidJSON 1.1.0.
run-clang-tidy-22 -config-file .clang-tidy -p "$BUILD/lint" -j "$(nproc)" -quiet \
  -extra-arg=-Wno-ambiguous-reversed-operator -extra-arg=-fdelayed-template-parsing \
  -extra-arg=-Wno-delayed-template-parsing-in-cxx20 "$@"
