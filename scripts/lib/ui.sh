# shellcheck shell=bash
# What the status page's tests need: a browser, what drives it, and Prometheus with its checker.

need_browser() {
  local target=$CACHE/ui-tools
  need_packages chromium-headless-shell fonts-roboto-unhinted
  need_libraries "$ROOT/tests/ui/requirements.txt" "$target"
  export PYTHONPATH=$target${PYTHONPATH:+:$PYTHONPATH}
}

# Only unpacks the package: installing it would start a server.
need_promtool() {
  local target=$CACHE/prometheus
  if [[ ! -d $target ]]; then
    say "Unpacking Debian's prometheus into $target"
    rm -rf "$target.partial"
    mkdir -p "$target.partial"
    (cd "$target.partial" && apt-get download -qq prometheus) ||
      die "cannot download Debian's prometheus: run apt-get update"
    dpkg-deb --extract "$target.partial"/*.deb "$target.partial"
    rm "$target.partial"/*.deb
    mv "$target.partial" "$target"
  fi
  export PATH=$target/usr/bin:$PATH
}
