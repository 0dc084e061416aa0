# shellcheck shell=bash
# Fuzzes the sidecar's decoders under ASan and UBSan for 600 s, or for as many as are given.
# shellcheck source=scripts/lib/shuffle.sh
source scripts/lib/shuffle.sh

build_sanitized "$BUILD/fuzz" \
  "-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all" decoder_fuzzer
mkdir -p "$BUILD/fuzz/corpus"
"$BUILD/fuzz/bin/decoder_fuzzer" -max_total_time="${1:-600}" -malloc_limit_mb=16 \
  -artifact_prefix="$BUILD/fuzz/" "$BUILD/fuzz/corpus"
