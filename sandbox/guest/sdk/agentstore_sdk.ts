/** The SDK of packaged agents. agentstore_sdk.py is its twin, and shared test vectors keep the two alike. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const LONGEST_NAME = 200;
let unanswered: string | undefined;

/** Extend this and write `handleMessage`. Any of the three hooks may be async. */
export class Agent {
  /** Called once, before the first message. */
  setup(): void | Promise<void> {}

  /** Called for each message, which it must answer with `sendResponse` or `sendError`. */
  handleMessage(_content: string, _messageId: string): void | Promise<void> {
    throw new Error("the agent has no handleMessage");
  }

  /** Called once, when the conversation ends. */
  teardown(): void | Promise<void> {}

  sendResponse(content: string, messageId?: string): void {
    answer("response", messageId, { content });
  }

  sendError(error: string | Error, messageId?: string): void {
    answer("error", messageId, { error: error instanceof Error ? error.message : String(error) });
  }

  sendActivity(tool: string, description: string, messageId?: string): void {
    send("activity", idOf(messageId), { tool, description });
  }

  /** Keeps a JSON value. However the agent ends, the key holds the old value or the new one. */
  saveState(key: string, value: unknown): void {
    const path = stateFile(key);
    const text = JSON.stringify(value, (_, part) => {
      if (typeof part === "number" && !Number.isFinite(part)) throw new TypeError(`${part} is not a JSON value`);
      return part;
    });
    const part = path.replace(/json$/, "part");
    writeFileSync(part, text, { flush: true });
    renameSync(part, path);
  }

  loadState<T = unknown>(key: string): T | undefined;
  loadState<T>(key: string, fallback: T): T;
  loadState(key: string, fallback?: unknown): unknown {
    try {
      return JSON.parse(readFileSync(stateFile(key), "utf8"));
    } catch (error) {
      if ((error as { code?: string }).code === "ENOENT") return fallback;
      throw error;
    }
  }

  deleteState(key: string): void {
    rmSync(stateFile(key), { force: true });
  }
}

/** Speaks the protocol on standard input and output until the host says to stop. */
export async function serve(createAgent: () => unknown): Promise<void> {
  const agent = await createAgent();
  if (!(agent instanceof Agent)) throw new TypeError("the entry point must return an Agent");
  await agent.setup();
  write({ type: "ready" });
  for await (const { type, content, message_id: id } of hostLines()) {
    if (type === "shutdown") break;
    unanswered = id;
    try {
      await agent.handleMessage(content, id);
      if (unanswered !== undefined) answer("error", id, { error: "The agent did not answer the message." });
    } catch (error) {
      console.error(error);
      answer("error", id, { error: String(error) });
    }
  }
  await agent.teardown();
}

async function* hostLines(): AsyncGenerator<{ type: string; content: string; message_id: string }> {
  let rest = "";
  for await (const text of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    const lines = text.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    for (const line of lines) yield JSON.parse(line);
  }
}

function idOf(messageId: string | undefined): string | null {
  return (messageId ?? unanswered)?.toString() ?? null;
}

function answer(type: string, messageId: string | undefined, texts: Record<string, string>): void {
  const answered = idOf(messageId);
  send(type, answered, texts);
  if (answered === unanswered) unanswered = undefined;
}

function send(type: string, messageId: string | null, texts: Record<string, string>): void {
  for (const [name, text] of Object.entries(texts)) {
    if (typeof text !== "string") throw new TypeError(`${name} must be text`);
  }
  write({ type, ...texts, message_id: messageId });
}

function write(line: object): void {
  // The first line break ends whatever the agent has printed without one.
  let bytes = new TextEncoder().encode(`\n${JSON.stringify(line)}\n`);
  while (bytes.length > 0) bytes = bytes.subarray(Deno.stdout.writeSync(bytes));
}

/** Capitals are spelt out too, since some file systems do not tell them from small letters. */
function stateFile(key: string): string {
  if (typeof key !== "string" || !key) throw new TypeError("a key must be text, and not empty");
  const spell = (byte: string): string => `%${Buffer.from(byte, "latin1").toString("hex").toUpperCase()}`;
  const spelt = Buffer.from(key).toString("latin1").replace(/[^a-z0-9_-]/g, spell);
  const name = spelt.length > LONGEST_NAME ? `=${createHash("sha256").update(key).digest("hex")}` : spelt;
  return join(Deno.env.get("AGENT_STATE_DIR")!, `${name}.json`);
}
