/** The SDK's own stdio transport can neither confine a server nor end its children, so this one uses our runner. */
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { Buffer } from "node:buffer";
import type { Exit, Pipes } from "../../../sandbox/sandbox.ts";
import { messageOf } from "../../base/errors.ts";

const MAX_LINE_MB = 10;
const STDERR_CHARS = 20_000;
/** How long a server gets to leave by itself once its input has ended. */
const GRACE_MS = 1000;

export class StdioTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The SDK takes a transport with `pid` and `stderr` for stdio, where silence means an older server. */
  readonly pid = null;
  /** The last of what the server has written there. */
  stderr = "";
  /** Why the program is gone, if it went before it was asked to. */
  ending?: string;
  readonly #input = new TransformStream<Uint8Array>();
  readonly #writer = this.#input.writable.getWriter();
  readonly #lines = new ReadBuffer({ maxBufferSize: MAX_LINE_MB * 1024 * 1024 });
  readonly #killer = new AbortController();
  #closing = false;
  #gone?: Promise<void>;

  constructor(private readonly run: (pipes: Pipes) => Promise<Exit>) {}

  start(): Promise<void> {
    const decoder = new TextDecoder();
    this.#gone = this.run({
      signal: this.#killer.signal,
      stdin: this.#input.readable,
      onStdout: (bytes) => this.#receive(bytes),
      onStderr: (bytes) => this.stderr = (this.stderr + decoder.decode(bytes, { stream: true })).slice(-STDERR_CHARS),
    }).then(describeExit, messageOf).then((ending) => {
      if (!this.#closing) this.ending = ending;
      this.onclose?.();
    });
    return Promise.resolve();
  }

  /** Does not wait for the server to read: one that never does is met by the request's deadline. */
  send(message: JSONRPCMessage): Promise<void> {
    if (this.ending) return Promise.reject(new Error(this.ending));
    this.#writer.write(Buffer.from(serializeMessage(message))).catch(() => {});
    return Promise.resolve();
  }

  async close(): Promise<void> {
    this.#closing = true;
    this.#writer.close().catch(() => {});
    const timer = setTimeout(() => this.#killer.abort(), GRACE_MS);
    await this.#gone;
    clearTimeout(timer);
  }

  #receive(bytes: Uint8Array): void {
    try {
      this.#lines.append(Buffer.from(bytes));
    } catch {
      return this.#killer.abort(new Error(`it sent a line past the limit of ${MAX_LINE_MB} MB`));
    }
    while (true) {
      try {
        const message = this.#lines.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Servers do log to stdout. Such a line is no reason to give up on the next.
      }
    }
  }
}

function describeExit({ code, limit }: Exit): string {
  return limit ? `it passed the sandbox's limit on ${limit}` : `it exited with status ${code}`;
}
