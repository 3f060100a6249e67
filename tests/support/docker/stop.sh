#!/bin/sh
# Stops the engine that start.sh started. Its images stay for the next start.
set -eu

state=${AGENTCORE_TEST_DOCKER_STATE:-/var/tmp/agentcore-docker}
[ -f "$state/pid" ] || exit 0
pid=$(cat "$state/pid")
# After a crash the file may name a process that is no longer ours.
grep -qaF "$state/pid" "/proc/$pid/cmdline" 2>/dev/null || exit 0
kill "$pid"
for _ in $(seq 60); do
  [ -f "$state/pid" ] || exit 0
  sleep 0.5
done
echo "The engine (process $pid) did not stop; see $state/log" >&2
exit 1
