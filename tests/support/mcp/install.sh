#!/usr/bin/env bash
# Usage: install.sh [FOLDER]
# Installs the real MCP servers, an old SDK, the conformance suite and the ACP client acpx, and prints the folder for
# AGENTCORE_TEST_MCP.
set -euo pipefail

folder=${1:-$(dirname "$0")/../../../.cache/mcp}
packages=(
  @modelcontextprotocol/conformance@0.2.0-alpha.12
  @modelcontextprotocol/sdk@1.32.3
  @modelcontextprotocol/server-everything@2026.8.31
  @modelcontextprotocol/server-filesystem@2026.8.31
  acpx@0.19.1
)

mkdir -p "$folder"
cd "$folder"
if [ "$(cat installed 2>/dev/null)" != "${packages[*]}" ]; then
  echo '{"private": true}' >package.json
  npm install --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error "${packages[@]}" >&2
  echo "${packages[*]}" >installed
fi
pwd -P
