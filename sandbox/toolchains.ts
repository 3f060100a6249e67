import { basename, dirname, join } from "node:path";
import { entriesOf, entryAt, findProgram, isWithin, linksAndTarget, realPath, searchPath, smallText } from "./paths.ts";

/** Where the system keeps programs and what they need. */
export const SYSTEM_FOLDERS = Deno.build.os === "darwin"
  ? ["/usr", "/bin", "/sbin", "/opt", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"]
    .concat(
      "/Library/Developer",
      "/Library/Frameworks",
      "/Library/Apple",
      ...["/Library/Java", "/Library/Perl", "/Library/Python", "/Library/Ruby"],
      "/Applications/Xcode.app",
      "/private/etc",
      "/nix/store",
    )
  : ["/usr", "/etc", "/opt", "/nix/store", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];

/** What programs in a `bin` folder need beside it. Settings and credentials lie there too, so the rest stays hidden. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "pyvenv.cfg", "Cellar", "opt"];

export interface Toolchains {
  /** Files and folders outside the system's, to be shown read-only. */
  paths: string[];
  /** Variables that tell a toolchain where it lives, now that HOME is another folder. */
  env: Record<string, string>;
}

/** What the programs on PATH need in order to run, when they live in the home folder or elsewhere. */
export function findToolchains(hostEnv: Record<string, string>): Toolchains {
  const home = hostEnv.HOME ?? "/nonexistent";
  const env: Record<string, string> = {};
  const paths = searchPath(hostEnv).flatMap((folder) => {
    const real = realPath(folder);
    if (!real || !isOwn(folder, home)) return [];
    return isOwn(real, home) ? [folder, ...installation(real, home), ...linkTargets(real, home)] : [];
  });
  const managed = [
    ["uv", "UV_PYTHON_INSTALL_DIR", join(home, ".local/share/uv/python")],
    ["rustup", "RUSTUP_HOME", join(home, ".rustup")],
  ] as const;
  for (const [program, name, usual] of managed) {
    const folder = realPath(hostEnv[name] ?? usual);
    if (folder && findProgram(program, searchPath(hostEnv))) paths.push(env[name] = folder);
  }
  if (Deno.build.os === "darwin") paths.push(...chosenXcode(hostEnv));
  if (hostEnv.DEVELOPER_DIR) env.DEVELOPER_DIR = hostEnv.DEVELOPER_DIR;
  const own = [...new Set(paths)].filter((path) => isOwn(path, home));
  return { paths: own.filter((path) => !own.some((other) => other !== path && isWithin(path, other))), env };
}

/** Where xcrun looks for Xcode. */
export function xcodeChoices({ DEVELOPER_DIR }: Record<string, string>): string[] {
  const usual = ["/private/var/db/xcode_select_link", "/private/var/select/developer_dir", "/Applications/Xcode.app"];
  return DEVELOPER_DIR ? [DEVELOPER_DIR, ...usual] : usual;
}

/** The application behind `xcode-select -p`. It may be a link, or have a version in its name. */
export function chosenXcode(hostEnv: Record<string, string>): string[] {
  return xcodeChoices(hostEnv).flatMap((path) => /^.*?\.app(?=\/|$)/.exec(realPath(path) ?? "") ?? []);
}

/** Every link on the way to the folders on PATH, to the programs in them, and to `paths`. fnm and Nix chain several. */
export function linksToPrograms(hostEnv: Record<string, string>, paths: string[]): string[] {
  const folders = searchPath(hostEnv);
  const programs = folders.flatMap((folder) =>
    entriesOf(folder).filter(({ isSymlink }) => isSymlink).map(({ name }) => join(realPath(folder)!, name))
  );
  const isShown = (path: string): boolean =>
    [...SYSTEM_FOLDERS, ...paths].some((folder) => path !== folder && isWithin(path, folder));
  const outside = programs.filter((path) => !SYSTEM_FOLDERS.some((folder) => isWithin(path, folder)));
  const links = [...folders, ...outside, ...paths].flatMap((path) => linksAndTarget(path).slice(0, -1));
  return [...new Set(links)].filter((link) => !isShown(link));
}

/** The programs and packages of a virtual environment, and the installation of Python that it was made from. */
export function pathsOfVenv(venv: string, hostEnv: Record<string, string>): string[] {
  const bin = /^home *= *(\/.*?)\s*$/m.exec(smallText(join(venv, "pyvenv.cfg")))?.[1];
  const home = hostEnv.HOME ?? "/nonexistent";
  // That file is untrusted, so it counts only if it names a real interpreter.
  const base = bin && basename(bin) === "bin" && findProgram("python3", [bin]) ? installation(bin, home) : [];
  // So are its links.
  const own = installation(join(venv, "bin"), home).filter((path) => realPath(path) === path);
  return [...own, ...base].filter((path) => isOwn(path, home));
}

/** Whether a path is narrow enough to show, and not shown already. */
function isOwn(path: string, home: string): boolean {
  const shared = [realPath(home) ?? home, home, "/tmp", "/var/tmp", "/run", "/private/tmp", "/private/var/tmp"];
  const wide = shared.some((folder) => isWithin(folder, path));
  return !wide && !SYSTEM_FOLDERS.some((folder) => isWithin(path, folder));
}

function installation(folder: string, home: string): string[] {
  const prefix = dirname(folder);
  const has = (name: string): boolean => entryAt(join(prefix, name)) !== undefined;
  if (!isOwn(prefix, home)) return [folder];
  if (basename(folder) === "shims" && (has("versions") || has("installs"))) return [prefix];
  if (basename(folder) !== "bin") return [folder];
  // ~/.local/share is every application's data, and not part of an installation.
  const beside = basename(prefix) === ".local" ? BESIDE_BIN : [...BESIDE_BIN, "share"];
  return [folder, ...beside.filter(has).map((name) => join(prefix, name))];
}

/** Installers such as uv and pipx put links on PATH, and the programs elsewhere. */
function linkTargets(folder: string, home: string): string[] {
  return entriesOf(folder).filter((entry) => entry.isSymlink).flatMap(({ name }) => {
    const program = findProgram(name, [folder]);
    const target = program && realPath(program);
    if (!target) return [];
    return basename(dirname(target)) === "bin" ? installation(dirname(target), home) : [target];
  });
}
