import { DeniedError } from "../src/base/errors.ts";
import { lazy } from "../src/base/lazy.ts";
import type { Backend } from "../src/config/settings.ts";
import type { SandboxParts } from "./backends/driver.ts";
import { explainFailure } from "./hints.ts";
import { install } from "./packages.ts";
import { environment, prepareProgram } from "./program.ts";
import { keepingPackages } from "./python_path.ts";
import type { Rule } from "./rules.ts";
import type { ExecOptions, Exit, Program, Sandbox } from "./sandbox.ts";
import { writeDenoConfig } from "./typescript.ts";

interface CommandInBackground {
  /** The paths that were restricted when it started. */
  restricted: Set<string>;
  stop: AbortController;
  exit: Promise<Exit>;
}

/** The part of a sandbox that is the same on every backend. */
export function confine(parts: SandboxParts): Sandbox {
  const { backend, languages, policy, folders, reach, opened } = parts;
  const background = new Set<CommandInBackground>();
  const closing = new AbortController();
  const unfinished = new Set<Promise<unknown>>();
  let installs: Promise<unknown> = Promise.resolve();

  /** Gives a command a folder of its own, and ends it if the sandbox closes. */
  async function track(
    options: ExecOptions,
    work: (folder: string, options: ExecOptions) => Promise<Exit>,
  ): Promise<Exit> {
    const signal = AbortSignal.any([options.signal, closing.signal]);
    signal.throwIfAborted();
    const folder = Deno.makeTempDirSync({ dir: folders.commands });
    const exit = work(folder, { ...options, signal });
    // The caller does not wait for the removal, which can take as long as a small command. Closing does.
    const removed = exit.finally(() => Deno.remove(folder, { recursive: true })).catch(() => {});
    unfinished.add(removed);
    removed.then(() => unfinished.delete(removed));
    return await exit;
  }

  async function run(program: Program, folder: string, options: ExecOptions): Promise<Exit> {
    if (!languages.includes(program.language)) throw cannotRun(backend, program.language);
    const argv = prepareProgram(keepingPackages(program, folder, parts), folder, folders, opened);
    const env = { ...environment(program.language, policy, folders, opened), ...options.env };
    const own: Rule[] = [...reach.granted(), { path: folder, access: "read" }];
    if (program.language === "typescript") {
      const paths = (...accesses: Rule["access"][]): string[] =>
        own.filter((rule) => accesses.includes(rule.access))
          .flatMap(({ path, source, shownAt }) => [shownAt ?? path, source ?? path]);
      // The backend enforces the exact rules. Deno's permissions are a second, coarser check.
      const permissions = { read: { allow: paths("read", "write") }, write: { allow: paths("write") }, net: true };
      writeDenoConfig(folder, policy.workspace, permissions);
    }
    const all = [...reach.begin(options.background), { path: folder, access: "read" } as const];
    const cwd = policy.workspaceAt ?? policy.workspace;
    const hasSecrets = Object.keys(options.env ?? {}).length > 0;
    const stop = new AbortController();
    const signal = AbortSignal.any([options.signal, stop.signal]);
    let command: CommandInBackground | undefined;
    try {
      const exit = opened.run({ argv, cwd, env, rules: all, folder, hasSecrets }, { ...options, signal });
      if (options.background) {
        const restricted = new Set([...reach.restrictions.values()].flat().map(({ path }) => path));
        background.add(command = { restricted, stop, exit });
      }
      return await exit;
    } finally {
      if (command) background.delete(command);
      for (const note of reach.end(options.background)) {
        options.onStderr(new TextEncoder().encode(`${note}\n`));
      }
    }
  }

  return {
    backend,
    languages,
    warmUp() {
      try {
        if (!closing.signal.aborted) {
          opened.warmUp?.(reach.rules());
        }
      } catch {
        // The first command tries again, and reports the failure.
      }
    },
    exec: (program, options) => track(options, (folder, options) => run(program, folder, options)),
    install(packages, options) {
      // Two package managers must not write to the same folder at once.
      const previous = installs;
      const exit = track(options, async (folder, options) => {
        await previous;
        return await install(packages, parts, folder, options);
      });
      installs = Promise.allSettled([previous, exit]);
      return exit;
    },
    restrict: (owner, list) => void reach.restrictions.set(owner, list),
    allowGit(allowed) {
      policy.git = allowed;
    },
    acceptFile: (path) => reach.accept(path),
    hasBackgroundCommand: () => background.size > 0,
    async stopUnrestricted(restrictions) {
      for (const { restricted, stop, exit } of [...background]) {
        const missing = restrictions.find(({ path }) => !restricted.has(path));
        if (!missing) continue;
        stop.abort(new DeniedError(`Stopped, since it could have changed ${missing.path}: ${missing.reason}`));
        await exit.catch(() => {});
      }
    },
    explain: (stderr) =>
      Promise.resolve(explainFailure(stderr, parts, lazy(() => [...opened.shown, ...reach.rules()]))),
    async close() {
      closing.abort(new Error("The sandbox is closed"));
      await Promise.all(unfinished);
      await opened.close();
    },
  };
}

function cannotRun(backend: Backend, language: Program["language"]): DeniedError {
  const remedy = backend === "deno"
    ? "it runs only TypeScript. Use run_code with TypeScript, or install bubblewrap or Docker"
    : "python3 is not on PATH. Use TypeScript or the shell, or install Python";
  return new DeniedError(`The ${backend} sandbox cannot run ${language}: ${remedy}.`);
}
