/** `deno task build [FOLDER]`: bundles the product into dist/, beside a launcher that works from any folder. */
import { join } from "node:path";

const out = Deno.args[0] ?? "dist";
await Deno.remove(out, { recursive: true }).catch(() => {});

// Split, so that a command loads only its own code. Minified, which also selects React's production build.
const args = ["bundle", "--quiet", "--minify", "--code-splitting", "--outdir", out, "main.ts"];
const { code } = await new Deno.Command(Deno.execPath(), { args, stdout: "inherit", stderr: "inherit" }).output();
if (code !== 0) Deno.exit(code);

const launcher = `#!/bin/sh
# Runs the bundle beside this file on the Deno that built it or, if that is gone, the one on PATH.
self=$0
while [ -L "$self" ]; do
  target=$(readlink "$self")
  case $target in /*) self=$target ;; *) self=$(dirname "$self")/$target ;; esac
done
case $self in */*) here=\${self%/*} ;; *) here=. ;; esac
deno='${Deno.execPath().replaceAll("'", `'\\''`)}'
[ -x "$deno" ] || deno=deno
DENO_NO_UPDATE_CHECK=1 DENO_NO_PACKAGE_JSON=1 exec "$deno" run -A --no-config --no-lock "$here/main.js" "$@"
`;
await Deno.writeTextFile(join(out, "agentcore"), launcher, { mode: 0o755 });
