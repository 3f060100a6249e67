/** A run's sandboxes. */
import { chooseBackend, openSandbox } from "../../sandbox/open.ts";
import type { Sandbox, SandboxPolicy } from "../../sandbox/sandbox.ts";
import { openTemporarySandbox, type TemporarySandbox } from "../../sandbox/temporary.ts";
import { sleep } from "../base/wait.ts";
import type { SandboxSettings, Settings } from "../config/settings.ts";
import { shell } from "../tools/shell/tools.ts";
import { learnRepositorySecrets } from "./credentials.ts";
import { scratchFolder } from "./folders.ts";
import { inheritPackages } from "./packages.ts";
import type { Run } from "./run.ts";
import type { RunOptions } from "./task.ts";

type Place = Omit<SandboxPolicy, "workspace" | "write" | "git" | "scratch">;

const WARM_UP_DELAY_MS = 50;
const LOST_COMMANDS =
  "The run was resumed, so the background commands from before are gone. Start again any that you need.";
const opened = new WeakMap<Run, Sandbox>();

export function sandboxSettingsFor({ sandbox }: Settings, options: Pick<RunOptions, "sandbox">): SandboxSettings {
  return { ...sandbox, backend: options.sandbox ?? sandbox.backend };
}

export function sandboxSettingsOf(run: Run): SandboxSettings {
  return sandboxSettingsFor(run.service.settings, run.options);
}

/** The run's own sandbox, opened on first use. */
export function sandboxOf(run: Run): Promise<Sandbox> {
  return run.keep("sandbox", async () => {
    const { write, git } = run.planned.grant;
    const scratch = scratchFolder(run.service.settings.home, run.view);
    await inheritPackages(run.service, run.view);
    const sandbox = await openSandbox({
      ...placeOf(run),
      ...{ workspace: run.view.workspace, write, git, scratch, userEnvironment: true },
      onRepository: (repository) => learnRepositorySecrets(run, repository),
    }, run.signal);
    opened.set(run, sandbox);
    return { ...sandbox, [Symbol.asyncDispose]: sandbox.close };
  });
}

/**
 * Whether a command of the run is alive in the background. One starts only during a tool call, so if there is none as
 * a call ends, the run changes nothing until its next call. Asking opens no sandbox.
 */
export function hasBackgroundCommand(run: Run): boolean {
  return opened.get(run)?.hasBackgroundCommand() ?? false;
}

/** Tells the sandbox, if it is open, that a person has approved of a file that commands may not make. */
export function acceptFile(run: Run, path: string): void {
  opened.get(run)?.acceptFile(path);
  // A background command of the parent may be alive in the same workspace.
  if (run.control.parent) acceptFile(run.control.parent, path);
}

/** For the first result after a resume, if background commands were started before it. */
export function lostCommandsNote({ steps }: Run): string[] {
  const resumed = steps.ofType("run.resumed").at(-1)?.seq;
  if (!resumed) return [];
  const told = steps.ofType("tool.finished").findLast(({ notes }) => notes?.includes(LOST_COMMANDS))?.seq ?? 0;
  const wereStarted = steps.ofType("tool.started")
    .some(({ seq, tool, args }) => seq > told && seq < resumed && tool === shell.name && args.background === true);
  return wereStarted ? [LOST_COMMANDS] : [];
}

/**
 * Starts the sandbox while a model thinks, so that its first command need not wait. The delay lets the request leave
 * first. Disposing of the result calls off a start that has not begun, and waits for one that has, so that nothing is
 * opened after the run has closed.
 */
export function warmUpSandbox(run: Run): AsyncDisposable {
  const calledOff = new AbortController();
  async function start(): Promise<void> {
    await sleep(WARM_UP_DELAY_MS, calledOff.signal);
    const { backend } = await chooseBackend(sandboxSettingsOf(run), run.service.settings.env);
    // Docker may have to build an image first, which a run that needs no command must not wait for.
    if (backend !== "docker" && !calledOff.signal.aborted) (await sandboxOf(run)).warmUp();
    if (run.planned.grant.write && !calledOff.signal.aborted) run.spans.warmUp();
  }
  // A failure is reported by the first command.
  const starting = start().catch(() => {});
  return {
    [Symbol.asyncDispose]() {
      calledOff.abort();
      return starting;
    },
  };
}

/** A sandbox beside the run's own, with an empty workspace and no network. */
export function openSideSandbox(run: Run, { write }: { write: boolean }): Promise<TemporarySandbox> {
  const parent = scratchFolder(run.service.settings.home, run.view);
  return openTemporarySandbox({ ...placeOf(run), write }, parent, run.signal);
}

function placeOf(run: Run): Place {
  const { home, env } = run.service.settings;
  return {
    home,
    inputs: run.inputs,
    venv: run.project()?.venv,
    hostEnv: env,
    settings: sandboxSettingsOf(run),
    onProgress: (line) => void run.notice(line),
  };
}
