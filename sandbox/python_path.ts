/** Python finds installed packages through PYTHONPATH, which a command such as `PYTHONPATH=src pytest` replaces. */
import { join } from "node:path";
import { shellWord } from "../src/base/text.ts";
import type { SandboxParts } from "./backends/driver.ts";
import type { Folders } from "./layout.ts";
import { entriesOf, entryAt } from "./paths.ts";
import type { Program } from "./sandbox.ts";
import { venvOf } from "./venv.ts";

/** It runs in the sandbox, because commands can put links in the home folder. */
const WRITE_PTH = `import os, site, sys
os.makedirs(site.getusersitepackages(), exist_ok=True)
with open(site.getusersitepackages() + "/installed.pth", "w") as file: file.write(sys.argv[1])`;

export function isInstalled(module: string, { packages }: Folders): boolean {
  return [module, `${module}.py`].some((name) => entryAt(join(packages, "python", name)));
}

/** Makes a shell command find the packages whatever it sets PYTHONPATH to. `folder` is the command's own. */
export function keepingPackages(program: Program, folder: string, { policy, folders }: SandboxParts): Program {
  const packages = join(folders.packages, "python");
  if (program.language !== "shell" || entriesOf(packages).length === 0) return program;
  const written = '"$HOME/.installed-pth"';
  const lines = [
    `[ -e ${written} ] || { python3 -I -c ${shellWord(WRITE_PTH)} ${
      shellWord(packages)
    } && : >${written}; } 2>/dev/null`,
  ];
  const venv = venvOf(policy);
  if (venv) lines.push(`PATH=${shellWord(wrapPrograms(join(venv, "bin"), packages, folder))}:$PATH`);
  Deno.writeTextFileSync(join(folder, "packages.sh"), lines.join("\n"));
  // On the same line, so that the command's lines keep their numbers.
  return { ...program, code: `. ${shellWord(join(folder, "packages.sh"))}; ${program.code}` };
}

/**
 * A virtual environment reads no .pth file outside itself, and it is the user's. So each of its programs gets a wrapper
 * that puts the packages back. Returns the folder of the wrappers.
 */
function wrapPrograms(bin: string, packages: string, folder: string): string {
  const [script, wrappers] = [join(folder, "wrapper.sh"), join(folder, "bin")];
  // The program is looked up again, since Docker's image may lack the interpreter that the environment links to.
  const code = `#!/bin/sh
all=$PATH:${shellWord(bin)} own=${shellWord(wrappers)}:
PATH=\${all%%"$own"*}\${all#*"$own"}
PYTHONPATH=\${PYTHONPATH:+$PYTHONPATH:}${shellWord(packages)} exec "\${0##*/}" "$@"
`;
  Deno.writeTextFileSync(script, code, { mode: 0o700 });
  Deno.mkdirSync(wrappers);
  for (const { name } of entriesOf(bin)) if (!/^activate/i.test(name)) Deno.symlinkSync(script, join(wrappers, name));
  return wrappers;
}
