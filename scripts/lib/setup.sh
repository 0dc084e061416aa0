# shellcheck shell=bash
# What demo, test and bench share: installing what is missing, and building.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${GIVEWAY_BUILD:-$ROOT/build}
CACHE=${GIVEWAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/giveway}
export GIVEWAY_PREFIX=$BUILD/prefix
export PYTHONDONTWRITEBYTECODE=1

SPARK_OLDEST=3.5.10
SPARK_MAIN=4.1.4
SPARK_NEWEST=4.3.0
export SPARK_OLDEST SPARK_MAIN SPARK_NEWEST

BUILD_PACKAGES=(
  g++ cmake ninja-build pkg-config default-jdk-headless python3-venv
  libcurl4-openssl-dev rapidjson-dev libboost1.81-dev
  libcpp-httplib-dev libspdlog-dev libfmt-dev libcli11-dev libtomlplusplus-dev libexpected-dev
  libsqlitecpp-dev libsqlite3-dev prometheus-cpp-dev libsystemd-dev libssl-dev zlib1g-dev
  libpugixml-dev libyaml-cpp-dev
)
TEST_PACKAGES=(junit5 libslf4j-java libgtest-dev libgmock-dev librapidcheck-dev)
# shellcheck disable=SC2034
LINT_PACKAGES=(clang-format-19 clang-tidy-22 shellcheck git)

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$1" >&2
  exit "${2:-1}"
}

need_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing from Debian: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Puts a private Python environment with the tests' tools first on PATH.
need_python() {
  local wanted=$ROOT/tests/requirements.txt venv=$CACHE/venv
  if ! cmp -s "$wanted" "$venv/requirements.txt"; then
    need_packages python3-venv
    say "Installing from PyPI into $venv: $(xargs <"$wanted")"
    /usr/bin/python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$wanted" >&2
    cp "$wanted" "$venv/requirements.txt"
  fi
  export PATH=$venv/bin:$PATH
}

# Prints the home of one Spark version. PyPI's pyspark package holds a whole Spark.
spark_home() (
  set -e
  local target=$CACHE/spark-$1
  if [[ ! -d $target ]]; then
    need_python
    say "Installing Spark $1 from PyPI into $target (about 450 MB)"
    rm -rf "$target.partial"
    # Without the wheel package pip copies the files, instead of packing and unpacking them first.
    PYTHONWARNINGS=ignore:DEPRECATION pip install --quiet --disable-pip-version-check \
      --no-cache-dir --no-deps --no-compile --target "$target.partial" "pyspark==$1" >&2
    mv "$target.partial" "$target"
  fi
  echo "$target/pyspark"
)

need_spark() {
  need_packages default-jdk-headless procps
  need_python
  [[ -n ${SPARK_HOME:-} ]] || SPARK_HOME=$(spark_home "$SPARK_MAIN")
  [[ -x $SPARK_HOME/bin/spark-class ]] ||
    die "SPARK_HOME=$SPARK_HOME holds no bin/spark-class: correct it, or unset it" 2
  export SPARK_HOME
}

need_other_sparks() {
  SPARK_HOME_OLDEST=$(spark_home "$SPARK_OLDEST")
  SPARK_HOME_NEWEST=$(spark_home "$SPARK_NEWEST")
  export SPARK_HOME_OLDEST SPARK_HOME_NEWEST
}

# Suites that run side by side share one build.
locked_cmake() {
  mkdir -p "$BUILD"
  flock "$BUILD/lock" cmake "$@"
}

# A unity build parses each heavy header once per folder, which two cores are grateful for.
# shellcheck disable=SC2120 # scripts/test passes options
configure() {
  [[ -z ${GIVEWAY_SKIP_CONFIGURE:-} ]] || return 0
  need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  local generator=()
  [[ -f $BUILD/CMakeCache.txt ]] || generator=(-G Ninja)
  locked_cmake -S "$ROOT" -B "$BUILD" "${generator[@]}" --log-level=WARNING -DBUILD_TESTING=ON \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 "$@" >/dev/null
}

# build TARGET...
build() {
  configure
  say "Building $*"
  locked_cmake --build "$BUILD" --parallel "$(nproc)" --target "$@" >&2
}

# Builds the programs and the jar, and installs them into GIVEWAY_PREFIX.
build_product() {
  build product
  locked_cmake --install "$BUILD" --prefix "$GIVEWAY_PREFIX" >/dev/null
}

# True in a plain scripts/test, which runs only the tests that are marked as core.
core_only() { [[ -n ${CORE_ONLY:-} ]]; }

# need_libraries REQUIREMENTS FOLDER: Python libraries that only some tests are to see.
need_libraries() {
  local wanted=$1 target=$2
  need_python
  if ! cmp -s "$wanted" "$target/requirements.txt"; then
    say "Installing from PyPI into $target: $(xargs <"$wanted")"
    rm -rf "$target"
    pip install --quiet --disable-pip-version-check --no-compile --target "$target" -r "$wanted" >&2
    cp "$wanted" "$target/requirements.txt"
  fi
}

# run_pytest FOLDER [PYTEST ARGUMENT...]
run_pytest() {
  local selection=()
  if core_only; then selection=(-m core); fi
  pytest --verbose --durations=0 --durations-min=5 "${selection[@]}" "$@"
}

# From here on pytest runs in a network namespace of its own. It needs iproute2.
use_own_network() {
  # shellcheck disable=SC2317 # run_pytest calls it
  pytest() {
    local as_root=()
    # Only root may make network namespaces, if only the root of a user namespace.
    ((EUID == 0)) || as_root=(--map-root-user)
    PATH=$PATH:/usr/sbin unshare "${as_root[@]}" --net \
      sh -c 'ip link set lo up && exec pytest "$@"' sh "$@"
  }
}

# list_parts FOLDER: each script in it, with the summary on its second line.
list_parts() {
  local part
  for part in "$ROOT/scripts/$1"/*.sh; do
    printf '  %-10s %s\n' "$(basename "$part" .sh)" "$(sed -n '2s/^# //p' "$part")"
  done
}
