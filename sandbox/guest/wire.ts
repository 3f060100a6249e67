/** The lines that agentcore and the runner in its container exchange, and the connections carried over them. */
import { Buffer } from "node:buffer";

export type Message =
  | { type: "ready"; path: string; shell: string }
  | { type: "run"; id: number; argv: string[]; cwd: string; env: Record<string, string>; relay?: string[]; fed?: true }
  /** For a command that is `fed`. Without data, the input has ended. */
  | { type: "stdin"; id: number; data?: string }
  | { type: "kill"; id: number }
  | { type: "stdout" | "stderr"; id: number; data: string }
  | { type: "exit"; id: number; code: number; limit?: "memory" | "processes" }
  /** Command `id` has opened a connection to its proxy. */
  | { type: "connect"; id: number; link: number }
  | LinkMessage;

type LinkMessage = { type: "data"; link: number; data: string } | { type: "ack" | "end" | "drop"; link: number };

export type Send = (message: Message) => Promise<void>;

export const encode = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64");
export const decode = (data: string): Uint8Array => Buffer.from(data, "base64");

const MAX_LINE_CHARS = 10_000_000;

/** A message to an end that is gone is dropped: the reading side notices the loss. */
export function sender(stream: WritableStream<Uint8Array>): Send {
  const writer = stream.getWriter();
  return (message) => writer.write(Buffer.from(`${JSON.stringify(message)}\n`)).catch(() => {});
}

export async function* messages(stream: ReadableStream<Uint8Array>): AsyncGenerator<Message> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const bytes of stream) {
    const lines = decoder.decode(bytes, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    if (rest.length > MAX_LINE_CHARS) throw new Error("a line is too long");
    for (const line of lines) yield JSON.parse(line);
  }
}

export interface Connection {
  readable: ReadableStream<Uint8Array>;
  writable: WritableStream<Uint8Array>;
}

/** With a socket's own streams, the end of either direction closes both, and an answer on its way is lost. */
export function streamsOf(socket: Deno.Conn): Connection {
  const buffer = new Uint8Array(65_536);
  return {
    readable: new ReadableStream({
      async pull(controller) {
        const count = await socket.read(buffer);
        if (count === null) controller.close();
        else controller.enqueue(buffer.slice(0, count));
      },
    }),
    writable: new WritableStream({
      async write(bytes) {
        for (let sent = 0; sent < bytes.length;) sent += await socket.write(bytes.subarray(sent));
      },
      close: () => socket.closeWrite(),
    }),
  };
}

/** One end of a connection. Each chunk waits for the other end to take the last, so neither side piles up data. */
export class Link implements Connection {
  readonly readable: ReadableStream<Uint8Array>;
  readonly writable: WritableStream<Uint8Array>;
  #incoming?: ReadableStreamDefaultController<Uint8Array>;
  #taken = Promise.withResolvers<void>();
  #dropped = false;

  constructor(link: number, send: Send) {
    this.readable = new ReadableStream({
      start: (controller) => void (this.#incoming = controller),
      pull: () => void send({ type: "ack", link }),
      cancel: () => this.#incoming = undefined,
    });
    this.writable = new WritableStream({
      write: async (bytes) => {
        await this.#taken.promise;
        if (this.#dropped) throw new Error("The connection is closed");
        this.#taken = Promise.withResolvers();
        await send({ type: "data", link, data: encode(bytes) });
      },
      close: () => send({ type: "end", link }),
      abort: () => send({ type: "end", link }),
    });
  }

  receive(message: LinkMessage): void {
    if (message.type === "data") return this.#incoming?.enqueue(decode(message.data));
    if (message.type === "drop") this.#dropped = true;
    if (message.type !== "end") this.#taken.resolve();
    if (message.type === "ack") return;
    this.#incoming?.close();
    this.#incoming = undefined;
  }
}
