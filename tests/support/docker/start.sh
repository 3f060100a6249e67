#!/bin/sh
# Starts a private Docker engine for the tests, on Debian, as root, and prints the variables that they need:
#
#   variables=$(tests/support/docker/start.sh) && eval "$variables"
#
# No image registry is used. The base image is made once, which takes minutes, and kept in the cache folder.
set -eu
exec 3>&1 1>&2

state=${AGENTCORE_TEST_DOCKER_STATE:-/var/tmp/agentcore-docker}
cache=${AGENTCORE_TEST_DOCKER_CACHE:-/var/cache/agentcore-docker}
dockerfile=$(dirname "$0")/../../../sandbox/guest/Dockerfile
debian_packages=$(sed -n 's/^ARG DEBIAN_PACKAGES="\(.*\)"/\1/p' "$dockerfile")
python_packages=$(sed -n 's/^ARG PYTHON_PACKAGES="\(.*\)"/\1/p' "$dockerfile")
version=$(echo "$debian_packages $python_packages" | sha256sum | cut -c1-12)
base=agentcore-test-base:$version
archive=$cache/base-$version.tar
export DOCKER_HOST="unix://$state/docker.sock" PATH="$PATH:/usr/sbin:/sbin"

install_programs() {
  command -v dockerd && command -v docker && command -v debootstrap && python3 -m pip --version && return
  apt-get update -qq
  # Debian 13 split the client from the engine.
  client=$(apt-cache search --names-only '^docker-cli$' | cut -d' ' -f1)
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends docker.io ${client:+"$client"} debootstrap python3-pip
}

# The Python packages go in as wheels, so that the Dockerfile's own step installs them, with no network.
make_base() {
  mkdir -p "$cache"
  root=$(mktemp -d "$cache/root.XXXXXX")
  chmod 755 "$root"
  debootstrap --variant=minbase --include="$(echo "$debian_packages" | tr ' ' ,)" bookworm "$root" >"$cache/debootstrap.log"
  # shellcheck disable=SC2086 # Each package is a word of its own.
  python3 -m pip download --quiet --only-binary :all: --dest "$root/wheels" $python_packages
  tar -C "$root" --exclude './var/cache/apt/archives/*.deb' --exclude './usr/share/doc' -cf "$archive.part" .
  mv "$archive.part" "$archive"
  rm -rf --one-file-system "$root"
}

# Without a bridge or firewall rules, the engine leaves the machine's network alone.
start_engine() {
  mkdir -p "$state"
  echo '{}' >"$state/daemon.json"
  setsid dockerd --config-file "$state/daemon.json" --data-root "$state/data" --exec-root "$state/exec" \
    --pidfile "$state/pid" --host "$DOCKER_HOST" --bridge=none --iptables=false --ip6tables=false --ip-forward=false \
    </dev/null >"$state/log" 2>&1 3>&- &
  for _ in $(seq 120); do
    docker version >/dev/null 2>&1 && return
    sleep 0.5
  done
  tail -20 "$state/log"
  return 1
}

install_programs >/dev/null
[ -f "$archive" ] || make_base
docker version >/dev/null 2>&1 || start_engine
docker image inspect "$base" >/dev/null 2>&1 ||
  docker import --change 'ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels' "$archive" "$base"

echo "export AGENTCORE_TEST_DOCKER_HOST='$DOCKER_HOST' AGENTCORE_TEST_DOCKER_BASE='$base'" >&3
