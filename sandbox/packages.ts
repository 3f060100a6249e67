import { join } from "node:path";
import { DeniedError, ToolError } from "../src/base/errors.ts";
import type { SandboxParts } from "./backends/driver.ts";
import { readable } from "./layout.ts";
import { packageSettings } from "./package_settings.ts";
import { entryAt, smallText } from "./paths.ts";
import { plainEnvironment } from "./program.ts";
import type { Rule } from "./rules.ts";
import type { ExecOptions, Exit, Packages } from "./sandbox.ts";
import { venvOf } from "./venv.ts";

/**
 * A name with an optional version and, for pip, a marker such as `; python_version < "3.12"`. An option, a path or a URL
 * could run code or change the index.
 */
const NAMES = {
  pip:
    /^[a-z\d][\w.-]*(\[[\w.,-]+\])?((==|~=|!=|<=|>=|<|>)[\w.*+!]+(,(==|~=|!=|<=|>=|<|>)[\w.*+!]+)*)?(;(?=.*['"])[\w .'"<>=!~()-]+)?$/i,
  npm: /^(@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*(@(\^|~|<=|>=|<|>)?[\w*][\w.*+ |^~<>=-]*)?$/i,
};
const ARCHIVE = /\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)(\[|;|$)/i;

/** The image, and a machine with Deno alone, have no npm. Deno's installer reads the same settings. */
const NPM_OR_DENO = `deno=$1; shift
if command -v npm >/dev/null; then
  exec npm install --ignore-scripts --git=false --no-audit --no-fund --no-update-notifier --prefix . -- "$@"
fi
for name; do set -- "$@" "npm:$name"; shift; done
exec "$deno" install --quiet --no-lock "$@"`;

/**
 * This step has the network and the index's credentials, so no package's own code may run in it: pip takes only wheels,
 * and npm runs no install scripts. It also sees nothing that a command could have written.
 */
export async function install(
  packages: Packages,
  parts: SandboxParts,
  folder: string,
  options: ExecOptions,
): Promise<Exit> {
  const { policy, folders, opened } = parts;
  checkNames(packages);
  if (packages.manager === "pip" && !parts.languages.includes("python")) {
    throw new DeniedError(`The ${parts.backend} sandbox cannot run Python here, so pip packages would be of no use.`);
  }
  const manifest = join(folders.packages, "package.json");
  if (packages.manager === "npm" && !entryAt(manifest)) Deno.writeTextFileSync(manifest, "{}");

  const settings = packageSettings(packages.manager, policy.hostEnv);
  const rules: Rule[] = [
    ...readable(settings.paths, policy),
    { path: "/tmp", access: "write", source: folder },
    { path: policy.workspace, access: "hidden" },
    { path: policy.home, access: "hidden" },
    { path: folders.packages, access: "write" },
  ];
  const tmp = opened.tmp === "/tmp" ? "/tmp" : folder;
  const cache = join(tmp, "cache");
  const env = {
    ...plainEnvironment(opened),
    ...settings.env,
    TMPDIR: tmp,
    DENO_DIR: cache,
    npm_config_cache: cache,
  };
  const argv = packages.manager === "pip"
    ? pipCommand(packages, parts)
    : [opened.shell, "-c", NPM_OR_DENO, "sh", opened.deno ?? "deno"];
  const command = { argv: [...argv, ...packages.names], cwd: folders.packages, env, rules, folder };
  return await opened.runOnline(command, { ...options, egress: undefined });
}

export function isPackageName(manager: Packages["manager"], name: string): boolean {
  return NAMES[manager].test(name) && !ARCHIVE.test(name);
}

function checkNames({ manager, names }: Packages): void {
  const wrong = names.find((name) => !isPackageName(manager, name));
  if (wrong === undefined) return;
  const example = manager === "pip" ? "requests or requests==2.32.0" : "lodash or lodash@4";
  throw new ToolError(`Cannot install ${JSON.stringify(wrong)}: give a package's name, such as ${example}`);
}

function pipCommand({ precompile }: Packages, { policy, folders }: SandboxParts): string[] {
  // A virtual environment in the workspace is hidden from this step, but the wheels must suit its Python.
  const venv = venvOf(policy);
  const config = venv ? smallText(join(venv, "pyvenv.cfg")) : "";
  const version = /^version(?:_info)? *= *(\d+\.\d+)/m.exec(config)?.[1];
  return [
    // `-mpip` is one word, since after `-m pip` pyenv tries to rewrite its own folder, and fails the install.
    ...["python3", "-I", "-mpip", "install", "--only-binary=:all:", "--upgrade", "--no-input", "--no-cache-dir"],
    ...[
      precompile ? "--compile" : "--no-compile",
      "--disable-pip-version-check",
      "--target",
      join(folders.packages, "python"),
    ],
    ...(version ? [`--python-version=${version}`] : []),
    "--",
  ];
}
