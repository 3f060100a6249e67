/** Reads git's settings, to learn which files git would run or include. Git is not asked, since it may be absent. */
import { dirname, join, resolve } from "node:path";
import { realPath, smallText, targetAt } from "../paths.ts";

type GitVariables = Record<string, string>;
/** The name is in lower case, and has no subsection: `filter.lfs.clean` is `filter.clean`. */
type GitSetting = { name: string; value: string };

const TOKEN =
  /[#;].*|\[([\w-]+)(?:"(?:\\.|[^"\\\n])*"|[^\]"\n])*\]|([a-z][\w-]*)[ \t]*=((?:\\[^]|"(?:\\[^]|[^"\\\n])*"|[^"\\#;\n])*)/gi;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", "\n": "" };

const INCLUDE = /^include(if)?\.path$/;
const FOLDER_OF_HOOKS = /^(core\.hookspath|init\.templatedir)$/;
const COMMAND = new RegExp(
  "^(alias|pager|filter)\\.|^(\\w+tool|browser|man)\\.path$|^submodule\\.update$|(cmd|command|program|editor|pager|" +
    "helper|hook|driver|textconv|external|fsmonitor|askpass|gitproxy|difffilter|uploadpack|receivepack|smtpserver)$",
);

export function settingsIn(file: string): GitSetting[] {
  let section = "";
  return [...smallText(file).replaceAll("\r\n", "\n").matchAll(TOKEN)].flatMap(([, header, key, text = ""]) => {
    section = header ?? section;
    const value = text.trim().replace(/\\([^])|"/g, (_, escaped = "") => ESCAPES[escaped] ?? escaped);
    return key ? [{ name: `${section}.${key}`.toLowerCase(), value }] : [];
  });
}

/** The settings that apply to all of the user's repositories, in the order in which git reads them. */
export function userConfigFiles({ HOME = "/nonexistent", ...env }: GitVariables): string[] {
  const own = [join(env.XDG_CONFIG_HOME ?? join(HOME, ".config"), "git/config"), join(HOME, ".gitconfig")];
  return [env.GIT_CONFIG_SYSTEM ?? "/etc/gitconfig", ...own, ...env.GIT_CONFIG_GLOBAL ? [env.GIT_CONFIG_GLOBAL] : []];
}

export function expandHome(path: string, { HOME = "/nonexistent" }: GitVariables): string {
  return path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => HOME);
}

/**
 * What these config files make git run or include in the work tree at `top`, whether or not it exists yet. A
 * conditional include always counts, since its condition can come true later.
 */
export function pathsNamedIn(configFiles: string[], top: string, hostEnv: GitVariables): string[] {
  const files = new Set(configFiles);
  const read = new Set<string>();
  const named: string[] = [];
  for (const file of files) {
    const real = realPath(file);
    if (real === undefined || read.has(real)) continue;
    read.add(real);
    for (const { name, value } of settingsIn(file).filter(({ value }) => value)) {
      if (INCLUDE.test(name)) files.add(resolve(dirname(file), expandHome(value, hostEnv)));
      else if (FOLDER_OF_HOOKS.test(name)) named.push(resolve(top, expandHome(value, hostEnv)));
      // Only an alias that starts with "!" is run by a shell.
      else if (COMMAND.test(name) && !/^alias\.\S+ [^!]/.test(`${name} ${value}`)) {
        named.push(...filesInCommand(value.replace(/^!/, ""), top, hostEnv));
      }
    }
  }
  return [...files, ...named];
}

/** Each word that is a file, or that looks like the name of one. */
function filesInCommand(command: string, top: string, hostEnv: GitVariables): string[] {
  const plain = command.replace(/\$\([^)]*--show-(toplevel|cdup)\)"?\/?|\$\{?(PWD|GIT_WORK_TREE)\}?"?\//g, "./");
  const quoted = [...plain.matchAll(/"([^"]+)"|'([^']+)'|((?:\S+\\ )+\S+)/g)].map(([, a, b, c]) => a ?? b ?? c!);
  const words = [plain, ...quoted, ...plain.split(/[\s"'`;&|<>()=]+/)].map((word) => word.replaceAll("\\ ", " "));
  return [...new Set(words)].flatMap((word) => {
    const path = resolve(top, expandHome(word, hostEnv));
    const entry = targetAt(path);
    return (entry ? entry.isFile : /^[^\s%*]*(\/[\w.-]+|\w\.[a-z]+)$/.test(word)) ? [path] : [];
  });
}
