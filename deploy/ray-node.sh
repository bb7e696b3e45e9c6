#!/usr/bin/env bash
# Usage: ray-node.sh PIDFILE [ray start] ARGUMENTS...
# Restarts this machine's Ray node for cluster.yaml. It ends only the process that PIDFILE names.
set -euo pipefail
pidfile=$1
shift
# `ray up` warns unless it finds these words in the command.
if [ "${1:-} ${2:-}" = "ray start" ]; then shift 2; fi

# The command line is checked, because after a reboot the id may be another program's.
is_node() { tr '\0' ' ' 2>/dev/null <"/proc/$1/cmdline" | grep -q 'ray start --block'; }

old=$(cat "$pidfile" 2>/dev/null || true)
if [ -n "$old" ] && is_node "$old"; then
  kill "$old"
  for _ in $(seq 60); do is_node "$old" && sleep 1 || break; done
fi

ulimit -n 65536 || true
: >"$pidfile.log"
RAY_USAGE_STATS_ENABLED=0 RAY_worker_niceness=0 PYTHONUNBUFFERED=1 \
  RAY_kill_child_processes_on_worker_exit_with_raylet_subreaper=true \
  nohup setsid ray start --block "$@" >>"$pidfile.log" 2>&1 </dev/null &
node=$!
echo "$node" >"$pidfile"

until grep -q 'Ray runtime started' "$pidfile.log"; do
  kill -0 "$node" 2>/dev/null || { cat "$pidfile.log" >&2; exit 1; }
  sleep 0.5
done
