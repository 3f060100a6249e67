#!/bin/sh
# npm runs this before it packs agentcore, or installs it from a folder or a git URL.
set -eu

# npm would report success, and leave a link to the source: for a git URL, to a clone that it then deletes.
if [ "${npm_config_global:-}" = true ] && [ "${npm_config_install_links:-}" != true ]; then
  echo "Add --install-links to this command, so that npm installs a copy of agentcore and not a link." >&2
  exit 1
fi

exec npx -y --global=false deno@2.9.6 task --quiet build
