# shellcheck shell=bash
# The direction of includes. A file may include its own part, and parts on earlier lines. Its part is
# the longest of these that its path starts with. The policy comes first, so it has only the
# standard library.
LAYERS=(
  "agent/policy/"
  "agent/policy/shares/"
  "agent/policy/state/"
  "agent/policy/damping/"
  "agent/policy/moves/"
  "agent/policy/decide."
  "common/ agent/timing."
  "agent/http/ agent/config/"
  "agent/kube/ agent/driver/"
  "agent/cluster/ agent/board/"
  "agent/cluster/standalone/ agent/cluster/yarn/ agent/cluster/kubernetes/ agent/board/directory/ agent/board/store/"
  "agent/board/etcd/ agent/board/leases/"
  "agent/cluster/connect. agent/board/open."
  "agent/snapshot/ agent/setup/"
  "agent/view/"
  "agent/status/ agent/setup/doctor/"
  "agent/runtime/ agent/history/"
  "agent/ui/ agent/sim/"
  "agent/cli/"
)

# Prints each include that points the wrong way, and fails if there is one.
check_includes() {
  grep -rnE --include='*.cpp' --include='*.h' '^#include "' agent common |
    awk -F '[:"]' -v layers="$(printf '%s;' "${LAYERS[@]}")" '
      function part_of(path,   part, best) {
        for (part in rank) if (index(path, part) == 1 && length(part) > length(best)) best = part
        return best
      }
      BEGIN {
        for (line = split(layers, lines, ";"); line > 0; line--)
          for (n = split(lines[line], parts, " "); n > 0; n--) rank[parts[n]] = line
      }
      {
        from = part_of($1)
        to = part_of($4)
        client = from ~ /^agent\/(http|kube)\/$/ && to ~ /^agent\/(policy|config)/
        if (from == "" || to == "" || client || (from != to && rank[to] >= rank[from])) {
          print $1 ":" $2 ": may not include " $4 "; see scripts/lib/includes.sh"
          failed = 1
        }
      }
      END { exit failed }'
}
