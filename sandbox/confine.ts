import { dirname } from "node:path";
import type { Backend } from "../src/config/settings.ts";
import { DeniedError } from "../src/protocol/errors.ts";
import type { Enclosure } from "./backends/driver.ts";
import { guardGit } from "./git_guard.ts";
import { type Folders, runRules } from "./layout.ts";
import { realPath } from "./paths.ts";
import { environment, prepareProgram } from "./program.ts";
import type { Rule } from "./rules.ts";
import type { ExecOptions, Exit, Policy, Program, Sandbox } from "./sandbox.ts";
import { writeDenoConfig } from "./typescript.ts";

export interface Parts extends Pick<Sandbox, "backend" | "languages"> {
  policy: Policy;
  folders: Folders;
  enclosure: Enclosure;
}

/** The part of a sandbox that is the same on every backend. */
export function confine(parts: Parts): Sandbox {
  const { backend, languages, policy, folders, enclosure } = parts;
  const rules = runRules(policy, folders);
  const beside = (policy.writePaths ?? []).flatMap((path) => realPath(path) ?? []);
  const gitGuards = [policy, ...beside.map((workspace) => ({ ...policy, workspace, write: true }))].map(guardGit);
  const closing = new AbortController();
  const running = new Set<Promise<unknown>>();
  /** A command's folder is alone in its berth. Berths are used again, so that a backend can keep one mounted. */
  const freeBerths: string[] = [];
  let installs: Promise<unknown> = Promise.resolve();

  /** Gives a command a folder of its own, and ends it if the sandbox closes. */
  async function track(
    options: ExecOptions,
    work: (folder: string, options: ExecOptions) => Promise<Exit>,
  ): Promise<Exit> {
    const signal = AbortSignal.any([options.signal, closing.signal]);
    signal.throwIfAborted();
    const berth = freeBerths.pop() ?? Deno.makeTempDirSync({ dir: folders.commands });
    const folder = Deno.makeTempDirSync({ dir: berth });
    const exit = work(folder, { ...options, signal });
    running.add(exit);
    try {
      return await exit;
    } finally {
      running.delete(exit);
      Deno.removeSync(folder, { recursive: true });
      freeBerths.push(berth);
    }
  }

  async function run(program: Program, folder: string, options: ExecOptions): Promise<Exit> {
    if (!languages.includes(program.language)) throw cannotRun(backend, program.language);
    const argv = prepareProgram(program, folder, folders, enclosure);
    const env = { ...environment(program.language, policy, folders, enclosure), ...options.env };
    const own: Rule[] = [...rules, { path: dirname(folder), access: "read" }];
    if (program.language === "typescript") {
      const paths = (...accesses: Rule["access"][]): string[] =>
        own.filter((rule) => accesses.includes(rule.access))
          .flatMap(({ path, source, shownAt }) => [shownAt ?? path, source ?? path]);
      // The backend is the boundary, and knows the finer rules. These are a second fence.
      const permissions = { read: { allow: paths("read", "write") }, write: { allow: paths("write") }, net: true };
      writeDenoConfig(folder, policy.workspace, permissions);
    }
    const watches = gitGuards.map((guard) => guard());
    const all = [...own, ...watches.flatMap((watch) => watch.rules)];
    try {
      return await enclosure.run(
        { argv, cwd: policy.workspaceAt ?? policy.workspace, env, rules: all, folder },
        options,
      );
    } finally {
      for (const note of watches.flatMap((watch) => watch.end())) {
        options.onStderr(new TextEncoder().encode(`${note}\n`));
      }
    }
  }

  return {
    backend,
    languages,
    exec: (program, options) => track(options, (folder, options) => run(program, folder, options)),
    install(packages, options) {
      // Package managers do not expect company in their folder.
      const previous = installs;
      const exit = track(options, async (folder, options) => {
        await previous;
        const { install } = await import("./packages.ts");
        return await install(packages, parts, folder, options);
      });
      installs = Promise.allSettled([previous, exit]);
      return exit;
    },
    async explain(stderr) {
      const { explainFailure } = await import("./hints.ts");
      return explainFailure(stderr, parts, [...enclosure.shown, ...rules]);
    },
    async close() {
      closing.abort(new Error("The sandbox is closed"));
      await Promise.allSettled(running);
      await enclosure.close();
    },
  };
}

function cannotRun(backend: Backend, language: Program["language"]): DeniedError {
  const remedy = backend === "deno"
    ? "it runs only TypeScript. Use run_code with TypeScript, or install bubblewrap or Docker"
    : "python3 is not on PATH. Use TypeScript or the shell, or install Python";
  return new DeniedError(`The ${backend} sandbox cannot run ${language}: ${remedy}.`);
}
