/** Fetches one commit of an agent's repository. Nothing of the repository runs. */
import { findProgram, searchPath } from "../../sandbox/paths.ts";
import { InputError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";

/** The variables that git needs for the user's credentials and network. Others, such as GIT_DIR, could redirect it. */
const NEEDED =
  /^(PATH|HOME|USER|SSH_.*|XDG_.*|GIT_(SSH|SSL|ASKPASS|CONFIG|EXEC).*|SSL_CERT_.*|(https?|all|no)_proxy)$/i;
/** A repository's .gitattributes can call any filter that the user's settings define. */
const NO_SETTINGS = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_COUNT: "0" };

export function isGitUrl(text: string): boolean {
  return /^((https?|ssh|git|file):\/\/|[\w.-]+@[\w.-]+:)/i.test(text);
}

/** A repository's URL without credentials or ".git", which is safe to store and show. */
export function plainUrl(url: string): string {
  return url.replace(/^(https?:\/\/)[^/]*@/i, "$1").replace(/^(\w+:\/\/[^/:@]*):[^/@]*@/, "$1@")
    .replace(/(\.git)?\/*$/, "");
}

/** Fills the empty `folder`, and returns the commit. */
export async function checkOut(
  { url, ref = "HEAD" }: { url: string; ref?: string },
  folder: string,
  hostEnv: Record<string, string>,
  signal: AbortSignal,
): Promise<string> {
  const program = findProgram("git", searchPath(hostEnv));
  if (!program) throw new InputError("An agent from a repository needs git, which is not on PATH.");
  if (!/^\w[^\s:~^*?[\\]*$/.test(ref)) throw new InputError("--ref must be a branch, a tag or a commit.");
  const passed = Object.fromEntries(Object.entries(hostEnv).filter(([name]) => NEEDED.test(name)));

  async function git(args: string[], extra = {}): Promise<{ out?: string; stderr: string }> {
    const env = { ...passed, GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file", GIT_TERMINAL_PROMPT: "0", ...extra };
    const all = ["-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0", "-c", "maintenance.auto=false", ...args];
    const ended = await new Deno.Command(program!, { args: all, cwd: folder, env, clearEnv: true, signal }).output();
    signal.throwIfAborted();
    const [out, err] = [ended.stdout, ended.stderr].map((bytes) => new TextDecoder().decode(bytes).trim());
    return { out: ended.success ? out : undefined, stderr: oneLine(err!.replaceAll(url, plainUrl(url)), 300) };
  }

  async function gitOrThrow(args: string[], extra = {}): Promise<void> {
    const { out, stderr } = await git(args, extra);
    if (out === undefined) throw new InputError(`Cannot fetch ${plainUrl(url)}: ${stderr}`);
  }

  await gitOrThrow(["init", "--quiet", "--template="]);
  const shallow = await git(["fetch", "--quiet", "--depth=1", "--", url, ref]);
  let revision = "FETCH_HEAD";
  // Some servers do not support a shallow fetch, and none can fetch a commit by its short hash.
  if (shallow.out === undefined) {
    const everything = ref === "HEAD" ? [] : ["+refs/heads/*:refs/remotes/*", "+refs/tags/*:refs/tags/*"];
    await gitOrThrow(["fetch", "--quiet", "--", url, ...everything]);
    if (ref !== "HEAD") revision = ref;
  }
  const { out: commit } = await git(["rev-parse", "--verify", "--quiet", `${revision}^{commit}`]);
  if (!commit) throw new InputError(`${plainUrl(url)} has no branch, tag or commit "${ref}".`);
  await gitOrThrow(["checkout", "--quiet", "--detach", commit], NO_SETTINGS);
  return commit;
}
