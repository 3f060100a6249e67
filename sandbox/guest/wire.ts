/** The JSON lines that agentcore and the runner exchange, and the byte streams that they carry. */

/** Each message names its command or link, so any number of commands can run at once, for any length of time. */
export type RunnerMessage =
  | { type: "ready"; path: string; shell: string }
  /** With `proxy`, the command gets a proxy port. `stdin` is the link that carries its input. */
  | {
    type: "run";
    id: number;
    argv: string[];
    cwd: string;
    env: Record<string, string>;
    mounts?: string[];
    proxy: boolean;
    stdin?: number;
  }
  | { type: "started"; id: number; pid: number }
  /** The command was not started, because the sandbox has lost a mount. */
  | { type: "stale"; id: number }
  | { type: "kill"; id: number }
  | { type: "stdout" | "stderr"; id: number; data: string }
  /** Sent once all of the command's processes have ended. */
  | { type: "exit"; id: number; code: number; limit?: "memory" | "processes" }
  /** The command has opened a connection to its proxy port. */
  | { type: "connect"; id: number; link: number }
  | LinkMessage;

type LinkMessage = { type: "data"; link: number; data: string } | { type: "ack" | "end" | "drop"; link: number };

export type SendMessage = (message: RunnerMessage) => Promise<void>;

const MAX_LINE_CHARS = 10_000_000;
export const CHUNK_BYTES = 65_536;

/** A message is dropped if the other side is gone. The code that reads from that side reports the loss. */
export function sender(stream: WritableStream<Uint8Array>): SendMessage {
  const writer = stream.getWriter();
  const encoder = new TextEncoder();
  return (message) => writer.write(encoder.encode(`${JSON.stringify(message)}\n`)).catch(() => {});
}

export async function* messages(stream: ReadableStream<Uint8Array>): AsyncGenerator<RunnerMessage> {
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

export interface ByteStreams {
  readable: ReadableStream<Uint8Array>;
  writable: WritableStream<Uint8Array>;
}

/**
 * A socket's own streams close both directions when either ends, which can lose an answer. These do not.
 * `first` holds bytes that were already read from the socket.
 */
export function streamsOf(socket: Deno.Conn, first?: Uint8Array): ByteStreams {
  const buffer = new Uint8Array(CHUNK_BYTES);
  return {
    readable: new ReadableStream({
      start: (controller) => void (first?.length && controller.enqueue(first)),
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
      abort: () => socket.closeWrite(),
    }),
  };
}

/** One end of a two-way byte stream. A chunk is sent only when the other end asks for one, so no data piles up. */
export class Link implements ByteStreams {
  readonly readable: ReadableStream<Uint8Array>;
  readonly writable: WritableStream<Uint8Array>;
  #incoming?: ReadableStreamDefaultController<Uint8Array>;
  #wanted = Promise.withResolvers<void>();
  #dropped = false;

  constructor(link: number, send: SendMessage) {
    this.readable = new ReadableStream({
      start: (controller) => void (this.#incoming = controller),
      pull: () => void send({ type: "ack", link }),
      cancel: () => this.#incoming = undefined,
    });
    this.writable = new WritableStream({
      write: async (bytes) => {
        for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
          await this.#wanted.promise;
          if (this.#dropped) throw new Error("The connection is closed");
          this.#wanted = Promise.withResolvers();
          await send({ type: "data", link, data: bytes.subarray(at, at + CHUNK_BYTES).toBase64() });
        }
      },
      close: () => send({ type: "end", link }),
      abort: () => send({ type: "end", link }),
    });
  }

  receive(message: LinkMessage): void {
    if (message.type === "data") return this.#incoming?.enqueue(Uint8Array.fromBase64(message.data));
    if (message.type === "drop") this.#dropped = true;
    if (message.type !== "end") this.#wanted.resolve();
    if (message.type === "ack") return;
    this.#incoming?.close();
    this.#incoming = undefined;
  }
}
