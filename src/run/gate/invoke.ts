/** Runs a call that the gate has let through, and gathers what comes of it. */
import { basename } from "node:path";
import type { Sandbox } from "../../../sandbox/sandbox.ts";
import { BudgetError, CutShortError, DeniedError, InputError, messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import type { ToolResult } from "../../protocol/events.ts";
import { type Call, hasSideEffect, type Tool, type ToolContext } from "../../tools/tool.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { Waiting } from "../approvals.ts";
import { learnSecrets, learnSecretsOnce } from "../credentials.ts";
import { knowledgeOf } from "../file_knowledge.ts";
import { secretValues } from "../grant.ts";
import type { Run } from "../run.ts";
import { lostCommandsNote, sandboxOf } from "../sandbox.ts";
import { Capture } from "./capture.ts";
import { HeldOutput } from "./live_output.ts";
import { networkFor } from "./network.ts";
import { guardLaterRuns } from "./runs_later.ts";

interface ApprovedCall {
  call: Call;
  tool: Tool;
  /** The arguments, as the tool's schema read them. */
  input: unknown;
  notes: string[];
  /** Narrows what the tool may do in the workspace. */
  confine?(workspace: Workspace): Workspace;
  /** Records the intent. Nothing has happened before it is called. */
  begin(): Promise<void>;
  /** In place of the run's own sandbox. What happens there is not shown live. */
  sideSandbox?: Sandbox;
}

type Product = Omit<ToolResult, "type" | "node" | "tool">;

const STDERR_CHARS = 40_000;
const STOPS_THE_RUN = [InputError, BudgetError, Waiting];

export async function invoke(
  run: Run,
  { call, tool, input, notes, confine = (workspace) => workspace, begin, sideSandbox }: ApprovedCall,
): Promise<Product> {
  const { settings, clock } = run.service;
  const network = networkFor(run, call, tool.plainUrl?.(input));
  const live = sideSandbox ? undefined : new HeldOutput(run, call.node);
  const stdout = outputStream(run, call, "stdout", live);
  const stderr = outputStream(run, call, "stderr", live);
  let { untrusted } = tool;
  const recorded: Partial<Product> = {};
  const context: ToolContext<Run> = {
    run,
    call,
    workspace: confine(guardLaterRuns(run, call, await run.workspace())),
    settings,
    signal: run.signal,
    timeoutMs: call.timeoutMs,
    outputChars: call.outputChars ?? Infinity,
    sandbox: async () => sideSandbox ?? await sandboxOf(run),
    keep: (name, open) => run.keep(name, open),
    egress: network,
    secrets: call.generated ? {} : secretValues(run, run.planned.grant),
    stdout: stdout.write,
    stderr: stderr.write,
    markUntrusted: () => void (untrusted = true),
    knowledgeOf: (path) => knowledgeOf(run, call, path),
    record: (more) => void Object.assign(recorded, more),
  };
  // These come before the intent, so that a missing sandbox does not leave a call of unknown outcome.
  if (tool.effect === "execute") await context.sandbox();
  if (call.generated && tool.lint) notes.push(...await tool.lint(input, context));
  const reachesFiles = tool.effect !== "none";
  if (reachesFiles) await learnSecretsOnce(run);
  await begin();
  run.signal.throwIfAborted();

  const startedAt = clock.now();
  let failure: { error: unknown } | undefined;
  try {
    const returned = await tool.run(input, context);
    if (returned) stdout.write(new TextEncoder().encode(returned));
  } catch (error) {
    failure = { error };
  }
  const ms = clock.now() - startedAt;
  if (reachesFiles) await learnSecrets(run);
  await live?.end();
  const [out, err] = [stdout.finish(), stderr.finish()];
  await network.close();
  if (failure && (run.signal.aborted || STOPS_THE_RUN.some((kind) => failure.error instanceof kind))) {
    throw run.signal.reason ?? failure.error;
  }

  const error = failure && messageOf(failure.error);
  const denied = failure?.error instanceof DeniedError || network.denials.size > 0;
  const denials = [...network.denials].filter((denial) => !error?.includes(denial));
  if (!failure) notes.push(...denials);
  if (!sideSandbox) notes.push(...lostCommandsNote(run));
  return {
    ...recorded,
    outcome: !failure ? "done" : denied ? "denied" : "failed",
    ms,
    output: out.text,
    file: out.file,
    incomplete: out.overflow ? "passed the limit of 100 MB" : undefined,
    stderr: excerpt(err.text, STDERR_CHARS, err.file) || undefined,
    error: failure && [error, ...denials].join("\n"),
    cutShort: failure?.error instanceof CutShortError && hasSideEffect(tool, input) || undefined,
    notes: notes.length > 0 ? notes : undefined,
    untrusted: untrusted || network.used || mentionsAttachment(run, input) || undefined,
  };
}

function outputStream(
  run: Run,
  call: Call,
  source: "stdout" | "stderr",
  live?: HeldOutput,
): { write(bytes: Uint8Array): void; finish: Capture["finish"] } {
  const capture = new Capture(run.storedFile(`${call.key}.${source}`));
  return {
    write(bytes) {
      capture.write(bytes);
      live?.write(source, bytes);
    },
    finish: () => capture.finish(),
  };
}

/** An attachment is untrusted, and so is whatever a call makes of it. */
function mentionsAttachment({ task }: Run, input: unknown): boolean {
  return task.files.some((path) => JSON.stringify(input).includes(JSON.stringify(basename(path)).slice(1, -1)));
}
