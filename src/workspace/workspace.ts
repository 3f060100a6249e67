import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { DeniedError, InputError, ToolError } from "../base/errors.ts";
import { GIT_CONTROLS, isWithin } from "../base/paths.ts";
import { foldName, followLinks, isMissing, systemReason } from "./paths.ts";

/** A folder that file tools cannot leave. */
export interface Workspace {
  /** Absolute, with links resolved. */
  root: string;
  /**
   * The real path of `path`. Throws `DeniedError` if it, or a link on the way, leads somewhere that is not allowed.
   * "delete" is a write that means a link at the end itself, not its target.
   */
  resolve(path: string, access: Access): Promise<string>;
}

type Access = "read" | "write" | "delete";

export interface WorkspaceOptions {
  /** agentcore's own data, which stays hidden even inside the workspace. */
  home: string;
  /** Other folders that may be read, even under `home`. */
  readable?: string[];
  /** Whether .git may be written. Its hooks and config never may. */
  git?: boolean;
}

export async function openWorkspace(path: string, options: WorkspaceOptions): Promise<Workspace> {
  const root = await realFolder(path);
  const home = followLinks(sep, resolve(options.home));
  const readable = (options.readable ?? []).map((folder) => followLinks(sep, resolve(folder)));
  if (home === root) throw new InputError(`Cannot work in ${path}: it holds agentcore's own data. Use another folder.`);

  function refusal(given: string, real: string, access: Access): string | undefined {
    if (access === "read" && readable.some((folder) => isWithin(real, folder))) return;
    if (given.startsWith("~/") || !isWithin(real, root)) {
      if (isWithin(resolve(root, given), root) && given[0] !== "~") return "a link leads outside the workspace";
      // Small models invent absolute paths, and correct one only when they are shown how.
      return `it is outside the workspace. Use a relative path, such as ${JSON.stringify(basename(given) || ".")}`;
    }
    if (!isWithin(root, home) && isWithin(foldName(real), foldName(home))) return "it is agentcore's own data";
    if (access === "read") return;
    // The path as given counts too, since .git may be a link to a folder of another name.
    return gitRefusal(relative(root, real), options.git) ??
      gitRefusal(relative(root, resolve(root, given)), options.git);
  }

  function confine(given: string, access: Access): string {
    const attempt = `Cannot ${access} ${JSON.stringify(given)}`;
    if (given.includes("\0")) throw new ToolError(`${attempt}: a path cannot hold a NUL character.`);
    const real = access === "delete"
      ? join(followLinks(root, dirname(given)), basename(given))
      : followLinks(root, given);
    const reason = refusal(given, real, access);
    if (reason) throw new DeniedError(`${attempt}: ${reason}.`);
    return real;
  }

  return { root, resolve: (given, access) => Promise.try(confine, given, access) };
}

async function realFolder(path: string): Promise<string> {
  let reason = "it is a file, not a folder";
  try {
    if ((await Deno.stat(path)).isDirectory) return await Deno.realPath(path);
  } catch (error) {
    reason = isMissing(error) ? "there is no such folder" : systemReason(error as Error);
  }
  throw new InputError(`Cannot use ${path} as the workspace: ${reason}.`);
}

function gitRefusal(path: string, granted = false): string | undefined {
  const names = foldName(path).split(sep);
  if (!names.includes(".git")) return;
  if (!granted) return ".git is read-only unless the approved plan asks for it";
  const inner = names.slice(names.indexOf(".git") + 1);
  const isBranch = inner[0] === "refs" || inner[0] === "logs";
  // A file named .git points git at another folder, with other hooks.
  if (inner.length === 0 || (!isBranch && inner.some((name) => GIT_CONTROLS.includes(name)))) {
    return "git's hooks and config are always read-only, because git runs them outside the sandbox";
  }
}
