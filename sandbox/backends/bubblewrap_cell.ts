import { Buffer } from "node:buffer";
import { ToolError } from "../../src/protocol/errors.ts";
import keeper from "../guest/keeper.pl" with { type: "text" };
import relay from "../guest/relay.pl" with { type: "text" };
import { drain, enforceLimits, killWithChildren, type Limits, pump, type Reader } from "../process.ts";
import type { Exit } from "../sandbox.ts";
import type { Command, RunOptions } from "./driver.ts";

/** Perl knows `prctl` and `ioprio_get` only by number. */
const SYSTEM_CALLS = { x86_64: ["157", "252"], aarch64: ["167", "31"] };
const HEADER_BYTES = 5;

/** What bubblewrap and Perl need for a cell. The queues are mounted so that the keeper can see what is left there. */
export const CELL_FLAGS = ["--as-pid-1", "--mqueue", "/dev/mqueue"];
export const KEEPER_ARGS = ["-e", relay, "-e", keeper, ...SYSTEM_CALLS[Deno.build.arch]];

/**
 * A bubblewrap sandbox that stays open, since making one takes several times as long as a small command. It holds one
 * command at a time, and between two of them only its keeper.
 */
export class Cell {
  #open = true;
  #used = false;
  readonly #child: Deno.ChildProcess;
  readonly #requests: WritableStreamDefaultWriter<Uint8Array>;
  readonly #answers: Reader;
  /** What bubblewrap and the keeper themselves have to say. */
  readonly #complaints: Reader;

  constructor(private readonly argv: string[], private readonly limits: Limits) {
    // Detached, so that Ctrl-C at the terminal reaches agentcore alone, which then ends things in order.
    const options = { cwd: "/", clearEnv: true, detached: true, args: argv.slice(1) };
    this.#child = new Deno.Command(argv[0]!, { ...options, stdin: "piped", stdout: "piped", stderr: "piped" }).spawn();
    this.#requests = this.#child.stdin.getWriter();
    this.#answers = this.#child.stdout.getReader();
    this.#complaints = this.#child.stderr.getReader();
    this.#child.status.then(() => this.#open = false);
  }

  /** Whether it may stand in for a new cell started with `argv`. */
  matches(argv: string[]): boolean {
    return this.#open && argv.length === this.argv.length && argv.every((word, index) => word === this.argv[index]);
  }

  /** `socket` leads to the command's proxy. Runs and returns nothing if the cell is no longer as good as new. */
  async run(command: Command, socket: string | undefined, options: RunOptions): Promise<Exit | undefined> {
    options.signal.throwIfAborted();
    // A keeper that cannot take it has exited, which the answers show.
    this.#requests.write(requestFor(command, socket)).catch(() => {});
    const stopEnforcing = enforceLimits(this.#child.pid, this.limits, options, () => this.#kill());
    const answered = readAnswers(this.#answers, options);
    await Promise.race([answered.catch(() => this.#kill()), this.#child.status]);
    const limit = stopEnforcing();

    const code = await drain(answered, [this.#answers]) ?? await this.#failure(options);
    this.#used = true;
    options.signal.throwIfAborted();
    return code === undefined ? undefined : { code, ...limit && { limit } };
  }

  async close(): Promise<void> {
    this.#kill();
    await this.#child.status;
    await Promise.allSettled([this.#requests.close(), this.#answers.cancel(), this.#complaints.cancel()]);
  }

  /** The exit status of a cell that has ended, unless the keeper gave it up between two commands. */
  async #failure({ onStderr }: RunOptions): Promise<number | undefined> {
    const { success, code } = await this.#child.status;
    await drain(pump(this.#complaints, onStderr), [this.#complaints]);
    return success && this.#used ? undefined : code;
  }

  #kill(): void {
    if (this.#open) killWithChildren(this.#child);
    this.#open = false;
  }
}

function requestFor({ argv, env }: Command, socket = ""): Uint8Array {
  const words = [socket, String(argv.length), ...argv, ...Object.entries(env).flat()];
  if (words.some((word) => word.includes("\0"))) throw new ToolError("A command's variables cannot hold a NUL byte");
  const bytes = Buffer.from(`size${words.join("\0")}`);
  bytes.writeUInt32BE(bytes.length - 4);
  return bytes;
}

/** Passes on one command's output. Returns its exit status, or nothing if the cell ends first. */
async function readAnswers(reader: Reader, { onStdout, onStderr }: RunOptions): Promise<number | undefined> {
  let held = Buffer.alloc(0);
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    held = Buffer.concat([held, read.value]);
    while (held.length >= HEADER_BYTES && held.length >= HEADER_BYTES + held.readUInt32BE(1)) {
      const kind = held.toString("latin1", 0, 1);
      const bytes = held.subarray(HEADER_BYTES, HEADER_BYTES + held.readUInt32BE(1));
      if (kind === "x") return Number(bytes.toString());
      (kind === "o" ? onStdout : onStderr)(bytes);
      held = held.subarray(HEADER_BYTES + bytes.length);
    }
  }
}
