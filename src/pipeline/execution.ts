/** A run that has a plan, and so a grant, a gate and a sandbox. */
import { join } from "node:path";
import type { Policy, Sandbox } from "../../sandbox/sandbox.ts";
import type { TemporarySandbox } from "../../sandbox/temporary.ts";
import { InputError } from "../protocol/errors.ts";
import type { EventOf } from "../protocol/events.ts";
import type { Grant } from "../protocol/grant.ts";
import { lazy } from "../protocol/lazy.ts";
import type { Gate } from "../tools/gate.ts";
import { openWorkspace } from "../workspace/workspace.ts";
import { type Run, scratchFolder } from "./run.ts";
import { noteProbe } from "./surroundings/known_shell.ts";

export type Planned = EventOf<"plan.made">;
export type NodeResult = EventOf<"node.finished">;

export interface Execution extends AsyncDisposable {
  run: Run;
  planned: Planned;
  hard: boolean;
  gate: Gate;
}

export function isUsersOwn({ origin }: Planned): boolean {
  return origin === "user" || origin === "project";
}

export function openExecution(run: Run, planned: Planned, hard: boolean): Execution {
  const { core, steps, view } = run;
  const { settings } = core;
  const { grant } = planned;
  const kept = new Map<string, Promise<AsyncDisposable>>();

  function keep<T extends AsyncDisposable>(name: string, open: () => Promise<T>): Promise<T> {
    if (!kept.has(name)) kept.set(name, open());
    return kept.get(name) as Promise<T>;
  }

  const gate: Gate = {
    steps,
    host: (call) => ({
      user: view.user,
      memory: async () => (await import("./surroundings/memory.ts")).memoryFor(run, call),
      media: async () => (await import("./surroundings/media.ts")).mediaFor(run, call),
      agents: async () => (await import("./agent_host.ts")).agentHostFor(run, call),
      delegate: (assignment) =>
        run.control.delegate?.(run, call, assignment) ?? Promise.reject(new Error("This run cannot delegate.")),
    }),
    settings,
    tools: core.tools,
    clock: core.clock,
    signal: run.signal,
    attended: run.control.attended,
    asksAtFirstWrite: planned.origin === "direct" && !movesWorkspace(run),
    isTrusted: () => core.store.workspaces.isTrusted(view.user, view.workspace),
    omitted: async () => (await run.spans.snapshots()).survey(),
    beforeWrite: (node) => run.spans.enter(node),
    workspace: lazy(() =>
      openWorkspace(view.workspace, { home: settings.home, readable: [run.inputs], git: grant.git })
    ),
    sandbox: () => keep("sandbox", () => openSandbox(run, grant)),
    keep,
    secrets: () => secretValues(run, grant.secrets),
    storedFile: (name) => run.storedFile(name),
    live: (source, node) => run.live(source, node),
  };
  return {
    run,
    planned,
    hard,
    gate,
    async [Symbol.asyncDispose]() {
      await Promise.allSettled([...kept.values()].map(async (opening) => (await opening)[Symbol.asyncDispose]()));
    },
  };
}

async function openSandbox(run: Run, { write, git }: Grant): Promise<Sandbox & AsyncDisposable> {
  const backends = await import("../../sandbox/open.ts");
  const scratch = scratchFolder(run.core.settings.home, run.view);
  const policy = { ...commonPolicy(run), workspace: run.view.workspace, write, git, scratch };
  const sandbox = await backends.openSandbox(policy, run.signal).catch((error) => {
    if (!run.signal.aborted) noteProbe(run);
    throw error;
  });
  noteProbe(run, sandbox);
  return { ...sandbox, [Symbol.asyncDispose]: sandbox.close };
}

/** A sandbox beside the run's own, with an empty workspace and no network. */
export async function openSideSandbox(run: Run, { write }: Pick<Policy, "write">): Promise<TemporarySandbox> {
  const { openTemporarySandbox } = await import("../../sandbox/temporary.ts");
  const parent = scratchFolder(run.core.settings.home, run.view);
  return await openTemporarySandbox({ ...commonPolicy(run), write }, parent, run.signal);
}

function commonPolicy(run: Run): Omit<Policy, "workspace" | "write" | "git" | "scratch"> {
  return {
    home: run.core.settings.home,
    inputs: run.inputs,
    venv: run.project()?.venv,
    hostEnv: run.core.settings.env,
    settings: run.sandboxSettings(),
    onProgress: (line) => void run.notice(line),
  };
}

/** The task was matched to a project elsewhere, which the user must see before anything runs there. */
export function movesWorkspace({ view }: Run): boolean {
  return view.project !== undefined && view.request.project === undefined &&
    view.workspace !== (view.request.workspace ?? view.request.cwd);
}

export function secretValues({ core, view }: Run, names: string[]): Record<string, string> {
  const { env, home } = core.settings;
  return Object.fromEntries(names.map((name) => {
    if (env[name]) return [name, env[name]];
    throw new InputError(`Project ${view.project} needs the secret ${name}. Set it in ${join(home, ".env")}.`);
  }));
}
