/** Runs a call that the gate has cleared, and gathers what comes of it. */
import type { Program, Sandbox } from "../../sandbox/sandbox.ts";
import type { Settings } from "../config/settings.ts";
import type { Args } from "../protocol/conversation.ts";
import { BudgetError, DeniedError, InputError, messageOf, ToolError } from "../protocol/errors.ts";
import type { LiveOutput } from "../protocol/events.ts";
import { excerpt } from "../protocol/text.ts";
import type { Clock } from "../protocol/wait.ts";
import { Waiting } from "../store/approvals.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { Capture } from "./capture.ts";
import type { Call, Gate, ToolResult } from "./gate.ts";
import { networkFor } from "./network.ts";
import type { Host, Tool, ToolContext } from "./tool.ts";

export interface LiveStream {
  push(text: string): void;
  end(): void;
}

export interface Surroundings {
  host(call: Call): Host;
  settings: Settings;
  clock: Clock;
  signal: AbortSignal;
  workspace(): Promise<Workspace>;
  sandbox(): Promise<Sandbox>;
  keep: ToolContext["keep"];
  secrets(): Record<string, string>;
  /** A path for this run's file of that name, which its tools can read. */
  storedFile(name: string): string;
  /** Absent when nobody watches. */
  live(source: LiveOutput["source"], node?: string): LiveStream | undefined;
}

interface Invocation {
  call: Call;
  tool: Tool;
  args: unknown;
  notes: string[];
  /** Records the intent. Nothing has happened before it is called. */
  begin(): Promise<void>;
}

type Product = Omit<ToolResult, "type" | "node" | "tool">;

const STDERR_CHARS = 20_000;
const STOPS_THE_RUN = [InputError, BudgetError, Waiting];

export async function invoke(gate: Gate, { call, tool, args, notes, begin }: Invocation): Promise<Product> {
  const network = networkFor(gate, call, args as Args);
  const stdout = outputStream(gate, call, "stdout");
  const stderr = outputStream(gate, call, "stderr");
  let { untrusted } = tool;
  const context: ToolContext = {
    host: gate.host(call),
    distrust: () => void (untrusted = true),
    workspace: await gate.workspace(),
    settings: gate.settings,
    signal: gate.signal,
    timeoutMs: call.timeoutMs,
    sandbox: gate.sandbox,
    keep: gate.keep,
    egress: network,
    secrets: call.generated ? {} : gate.secrets(),
    stdout: stdout.write,
    stderr: stderr.write,
  };
  // Before the intent, so that a missing sandbox does not leave a call of unknown outcome.
  if (tool.effect === "execute") await gate.sandbox();
  if (call.generated && tool.name === "run_code") notes.push(...await lint(args as Program, context));

  await begin();
  gate.signal.throwIfAborted();
  const startedAt = gate.clock.now();
  let failure: { error: unknown } | undefined;
  try {
    const returned = await tool.run(args, context);
    if (returned) stdout.write(new TextEncoder().encode(returned));
  } catch (error) {
    failure = { error };
  }
  const [out, err] = [stdout.finish(), stderr.finish()];
  await network.close();
  if (failure && (gate.signal.aborted || STOPS_THE_RUN.some((kind) => failure.error instanceof kind))) {
    throw gate.signal.reason ?? failure.error;
  }

  const error = failure && messageOf(failure.error);
  const denied = failure?.error instanceof DeniedError || network.denials.size > 0;
  const denials = [...network.denials].filter((denial) => !error?.includes(denial));
  if (!failure) notes.push(...denials);
  return {
    outcome: !failure ? "done" : denied ? "denied" : "failed",
    ms: gate.clock.now() - startedAt,
    output: out.text,
    file: out.file,
    incomplete: out.overflow ? "passed the limit of 100 MB" : undefined,
    stderr: err.text.length > STDERR_CHARS * 2 ? excerpt(err.text, STDERR_CHARS * 2, err.file) : err.text || undefined,
    error: failure && [error, ...denials].join("\n"),
    notes: notes.length > 0 ? notes : undefined,
    untrusted: untrusted || network.used || mentionsAttachment(gate, args) || undefined,
  };
}

/** Returns the warnings. */
async function lint(program: Program, context: ToolContext): Promise<string[]> {
  if (program.language === "shell") return [];
  const { errors, warnings } = await (await import("./lint.ts")).lintCode(program, context);
  if (errors.length > 0) throw new ToolError(`The code was not run.\n${errors.join("\n")}`);
  return warnings;
}

function outputStream(
  gate: Gate,
  call: Call,
  source: "stdout" | "stderr",
): { write(bytes: Uint8Array): void; finish: Capture["finish"] } {
  const capture = new Capture(gate.storedFile(`${call.key}.${source}`));
  const live = gate.live(source, call.node);
  const decoder = live && new TextDecoder();
  return {
    write(bytes) {
      capture.write(bytes);
      if (decoder) live.push(decoder.decode(bytes, { stream: true }));
    },
    finish() {
      live?.end();
      return capture.finish();
    },
  };
}

function mentionsAttachment({ steps }: Gate, args: unknown): boolean {
  const names = steps.view.request.files?.map((path) => path.slice(path.lastIndexOf("/") + 1)) ?? [];
  return names.some((name) => JSON.stringify(args).includes(JSON.stringify(name).slice(1, -1)));
}
