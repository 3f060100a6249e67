/** The one model server. It has no latency unless told, and speaks Chat Completions and, for Codex, Responses. */

export const MODEL = "bench";
export const ANSWER = "All is in order.";

export type Reply = { text: string } | { tool: string; args: object };

/** A request of the agent's loop. Times are those of `performance.now()`. */
export interface Turn {
  arrivedMs: number;
  answeredMs: number;
  bytes: number;
  /** The last message, as JSON. */
  last: string;
}

export class ModelServer implements AsyncDisposable {
  readonly #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => this.#answer(request));
  readonly url = `http://127.0.0.1:${this.#server.addr.port}`;
  #replies: Reply[] = [];
  #turns: Turn[] = [];
  #latencyMs = 0;

  /** The next task gets these replies, and then `ANSWER`. Returns the list that its turns will fill. */
  expect(replies: Reply[], latencyMs = 0): Turn[] {
    this.#latencyMs = latencyMs;
    this.#replies = replies;
    return this.#turns = [];
  }

  async #answer(request: Request): Promise<Response> {
    const arrivedMs = performance.now();
    const encode = FORMATS[new URL(request.url).pathname];
    if (!encode || request.method !== "POST") return new Response(null, { status: 404 });
    const bytes = await request.bytes();
    const { tools, messages, input } = JSON.parse(new TextDecoder().decode(bytes));
    if (this.#latencyMs > 0) await new Promise((resolve) => setTimeout(resolve, this.#latencyMs));
    // Only agentcore's audit comes without tools. With one model for all roles, no classifier is asked.
    if (!tools?.length) return stream(encode({ text: '{"findings": [], "verdict": "pass"}' }, "audit"));

    const number = this.#turns.length;
    const response = stream(encode(this.#replies[number] ?? { text: ANSWER }, `turn_${number}`));
    const last = JSON.stringify((messages ?? input).at(-1));
    this.#turns.push({ arrivedMs, answeredMs: performance.now(), bytes: bytes.length, last });
    return response;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#server.shutdown();
  }
}

const FORMATS: Record<string, (reply: Reply, id: string) => string[]> = {
  "/v1/chat/completions"(reply, id) {
    const [delta, finish_reason] = "text" in reply
      ? [{ content: reply.text }, "stop"]
      : [{ tool_calls: [{ index: 0, id, type: "function", function: callOf(reply) }] }, "tool_calls"];
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      { choices: [{ index: 0, delta: {}, finish_reason }] },
      { choices: [], usage: { prompt_tokens: 1000, completion_tokens: 20, total_tokens: 1020 } },
    ];
    return [...chunks.map((chunk) => JSON.stringify({ id, model: MODEL, ...chunk })), "[DONE]"];
  },
  "/v1/responses"(reply, id) {
    const item = "text" in reply
      ? { type: "message", role: "assistant", content: [{ type: "output_text", text: reply.text }] }
      : { type: "function_call", call_id: id, ...callOf(reply) };
    const usage = { input_tokens: 1000, output_tokens: 20, total_tokens: 1020 };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ].map((event) => JSON.stringify(event));
  },
};

function callOf({ tool, args }: { tool: string; args: object }): object {
  return { name: tool, arguments: JSON.stringify(args) };
}

function stream(events: string[]): Response {
  const body = events.map((event) => `data: ${event}\n\n`).join("");
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}
