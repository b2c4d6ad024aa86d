# shellcheck shell=bash
# What the checks share. It moves to the repository's root and makes the folder $work. On exit that
# folder goes, and so do the processes that the check has in the background.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
work=$(mktemp -d)

clean_up() {
  local running
  mapfile -t running < <(jobs -p)
  ((${#running[@]} == 0)) || kill -KILL "${running[@]}" 2>/dev/null || true
  wait 2>/dev/null
  chmod -R u+w "$work"
  rm -rf "$work"
}
trap clean_up EXIT

fail() {
  echo "$1" >&2
  exit 1
}

# Tries a command for two minutes.
eventually() {
  local deadline=$((SECONDS + 120))
  until "$@" >"$work/attempt" 2>&1; do
    ((SECONDS < deadline)) || fail "Timed out: $*"$'\n'"$(cat "$work/attempt"; tail -n 20 "$work"/*.log)"
    sleep 1
  done
}

# One on which nothing listens, below the range that the system hands out.
free_port() {
  local port=$((10000 + RANDOM % 10000))
  if grep -qs ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6; then free_port; else echo "$port"; fi
}
