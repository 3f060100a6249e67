#!/bin/sh
# Runs the bundle beside this file. A shell does it, since Node would take longer to start than agentcore does.
case $0 in */*) self=$0 ;; *) self=./$0 ;; esac
while [ -L "$self" ]; do
  target=$(PATH=/usr/bin:/bin:$PATH readlink "$self")
  case $target in /*) self=$target ;; *) self=${self%/*}/$target ;; esac
done
here=${self%/*}

# With --no-lazy, Deno's code cache holds every function, so that a start compiles none. The heap's sizes spare a run
# a full collection that would find almost nothing, and keep the young heap from growing as the code loads.
v8=--no-lazy,--initial-old-space-size=64,--min-semi-space-size=2,--max-semi-space-size=2
# Without --quiet, Deno erases a line of the terminal whenever it loads a chunk.
launch() {
  DENO_NO_UPDATE_CHECK=1 DENO_NO_PACKAGE_JSON=1 \
    exec "$deno" run -A --quiet --no-config --no-lock --v8-flags="$v8" "$here/start.js" "$@"
}

# The Deno that built it, else the one that npm installed inside the package or beside it, else any.
deno=$here/deno
[ -x "$deno" ] && launch "$@"
for deno in "$here"/../node_modules/@deno/*/deno "$here"/../../@deno/*/deno; do
  [ -x "$deno" ] && launch "$@"
done
deno=$(command -v deno) && launch "$@"

echo "error: Cannot find Deno. Install agentcore again, without --omit=optional, or put deno on your PATH." >&2
exit 1
