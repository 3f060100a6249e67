#!/usr/bin/env bash
# Usage: wheels.sh FOLDER
# Downloads the vendors' Python SDKs for the packaged agents' tests, and prints the folder for AGENTCORE_TEST_WHEELS.
set -euo pipefail

packages=(anthropic==2.25.0 openai==3.76.1)
# This machine's Python, for bubblewrap, and that of the Docker image.
versions=$(printf '%s\n' "$(python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])')" 3.11 | sort -u)

mkdir -p "$1"
cd "$1"
if [ "$(cat downloaded 2>/dev/null)" != "${packages[*]} $versions" ]; then
  for version in $versions; do
    python3 -m pip download --quiet --only-binary :all: --python-version "$version" --dest . "${packages[@]}" >&2
  done
  echo "${packages[*]} $versions" >downloaded
fi
pwd -P
