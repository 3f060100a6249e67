/** Commands that go on after their call, until they are stopped or the run is. */
import * as z from "zod";
import type { Egress } from "../../../sandbox/egress/egress.ts";
import { messageOf, ToolError } from "../../base/errors.ts";
import { sleep } from "../../base/wait.ts";
import { describeFailure } from "../command.ts";
import { defineTool, type ToolContext } from "../tool.ts";

/** Long enough to see a command fail at once, and for a small server to start. */
const START_MS = 1000;
const UNREAD_CHARS = 100_000;
const MAX_RUNNING = 16;

class BackgroundCommand {
  /** Resolves when the command has ended. */
  readonly ended: Promise<void>;
  /** How it ended. */
  ending?: { failed: boolean; text: string };
  usedNetwork = false;
  readonly #stop = new AbortController();
  #unread = "";
  #dropped = false;

  constructor(code: string, context: ToolContext) {
    this.ended = this.#run(code, context).then(
      (failure) => void (this.ending = { failed: failure !== undefined, text: failure ?? "Exit status 0" }),
      (error) => void (this.ending = { failed: true, text: this.#stop.signal.aborted ? "Stopped" : messageOf(error) }),
    );
  }

  /** The output since the last read. Only whole lines are given, since half of a secret would get past the redactor. */
  read(): string {
    const end = this.ending ? this.#unread.length : this.#unread.lastIndexOf("\n") + 1;
    const text = (this.#dropped ? "[… earlier output was dropped …]\n" : "") + this.#unread.slice(0, end);
    [this.#unread, this.#dropped] = [this.#unread.slice(end), false];
    return text;
  }

  stop(): Promise<void> {
    this.#stop.abort();
    return this.ended;
  }

  async #run(code: string, context: ToolContext): Promise<string | undefined> {
    const sandbox = await context.sandbox();
    const egress: Egress = {
      admit: (...request) => context.egress.admit(...request).then((found) => (this.usedNetwork = true, found)),
    };
    // What the command starts with `&` would otherwise end as soon as its shell does.
    const exit = await sandbox.exec({ language: "shell", code: `trap wait EXIT; ${code}` }, {
      background: true,
      timeoutMs: Infinity,
      signal: AbortSignal.any([context.signal, this.#stop.signal]),
      env: context.secrets,
      egress,
      onStdout: this.#collector(),
      onStderr: this.#collector(),
    });
    const failure = describeFailure(exit, Infinity, context);
    const hint = failure && await sandbox.explain(this.#unread.slice(-4000));
    return hint ? `${failure}. ${hint}` : failure;
  }

  #collector(): (bytes: Uint8Array) => void {
    const decoder = new TextDecoder();
    return (bytes) => {
      this.#unread += decoder.decode(bytes, { stream: true });
      if (this.#unread.length <= 2 * UNREAD_CHARS) return;
      [this.#unread, this.#dropped] = [this.#unread.slice(-UNREAD_CHARS).replace(/^.{0,1000}\n?/, ""), true];
    };
  }
}

class BackgroundCommands extends Map<string, BackgroundCommand> {
  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.values()].map((command) => command.stop()));
  }
}

function commandsOf(context: ToolContext): Promise<BackgroundCommands> {
  return context.keep("background commands", () => Promise.resolve(new BackgroundCommands()));
}

/** The output is the id alone, so that a plan can refer to it. */
export async function startInBackground(code: string, context: ToolContext): Promise<string> {
  const commands = await commandsOf(context);
  if ([...commands.values()].filter(({ ending }) => !ending).length >= MAX_RUNNING) {
    throw new ToolError(`${MAX_RUNNING} commands are running in the background already. Stop one with process.`);
  }
  // It is random, so that an id from before a resume never means a later command.
  const id = `bg-${crypto.randomUUID().slice(0, 6)}`;
  const command = new BackgroundCommand(code, context);
  commands.set(id, command);
  const started = new AbortController();
  await Promise.race([command.ended, sleep(START_MS, started.signal).catch(() => {})]);
  started.abort();
  if (!command.ending?.failed) return id;
  context.stderr(new TextEncoder().encode(command.read()));
  throw new ToolError(command.ending.text);
}

export const processTool = defineTool({
  name: "process",
  description: "Read the new output of a background command, or stop it.",
  parameters: z.strictObject({ id: z.string(), action: z.enum(["read", "stop"]) }),
  effect: "execute",
  resumes: true,
  language: () => "shell",
  async run({ id, action }, context) {
    const commands = await commandsOf(context);
    const command = commands.get(id.trim());
    if (!command) {
      const known = commands.size > 0 ? ` The ids are ${[...commands.keys()].join(", ")}.` : "";
      throw new ToolError(
        `There is no background command ${id}. Any from before the run was resumed are gone.${known}`,
      );
    }
    if (action === "stop") await command.stop();
    if (command.usedNetwork) context.markUntrusted();
    return `${command.read().replace(/[^\n]$/, "$&\n")}[${command.ending?.text ?? "Still running"}]`;
  },
});
