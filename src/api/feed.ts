/** Sends one run's journal to all who follow it. It is read once, and each follower keeps its own place in it. */
import { messageOf } from "../base/errors.ts";
import type { Daemon } from "../service/daemon.ts";
import { readEntries } from "../service/history.ts";
import { scopeOf } from "../service/users.ts";
import { type Credential, serviceFor } from "./credential.ts";

/** A follower with this much unsent gets no more until it has taken some. */
const MAX_BUFFERED_BYTES = 256 * 1024;
const DRAIN_POLL_MS = 25;

const CLOSE = { goingAway: 1001, notAllowed: 1008, failed: 1011 };

export interface Follower {
  socket: WebSocket;
  credential: Credential;
  /** The last entry that it has been sent. */
  seq: number;
  wantsOutput: boolean;
}

export class JournalFeed {
  readonly #followers = new Set<Follower>();
  /** The entry with seq n is at n - 1. */
  readonly #entries: string[] = [];
  readonly #outputs: string[] = [];
  #wake = (): void => {};
  #nextChange?: Promise<void>;

  constructor(private readonly daemon: Daemon, private readonly run: { id: string; user: string }) {}

  add(follower: Follower): void {
    this.#followers.add(follower);
    follower.socket.addEventListener("close", () => {
      this.#followers.delete(follower);
      this.#wake();
    });
    this.#wake();
  }

  /** Serves until the last follower leaves or the daemon stops, and calls `onEnd` before another can be added. */
  async serve(onEnd: () => void): Promise<void> {
    const { daemon } = this;
    const stopListening = daemon.onOutput((run, output) => {
      if (run !== this.run.id) return;
      this.#outputs.push(JSON.stringify({ type: "output", ...output }));
      this.#wake();
    });
    try {
      while (this.#followers.size > 0 && !daemon.signal.aborted) await this.#sendAndWait();
      this.#closeAll(CLOSE.goingAway, "The daemon is stopping.");
    } catch (error) {
      daemon.log("error", "Run could not be streamed", { run: this.run.id, error: messageOf(error) });
      this.#closeAll(CLOSE.failed, "The journal could not be read.");
    }
    stopListening();
    onEnd();
  }

  async #sendAndWait(): Promise<void> {
    const woken = new Promise<void>((resolve) => this.#wake = resolve);
    this.#nextChange ??= this.daemon.nextChange().then(() => {
      this.#nextChange = undefined;
      this.#wake();
    });
    const outputs = this.#outputs.splice(0);
    for (const entry of await readEntries(this.daemon.service(), this.run.id, this.#entries.length)) {
      this.#entries.push(JSON.stringify(entry));
    }
    const followers = await this.#allowedFollowers();
    for (const follower of followers) this.#send(follower, outputs);

    // A socket has no event for an empty buffer.
    const isBehind = followers.some(({ seq }) => seq < this.#entries.length);
    const timer = isBehind ? setTimeout(this.#wake, DRAIN_POLL_MS) : undefined;
    await woken;
    clearTimeout(timer);
  }

  /** A token can be revoked, or a role lowered, while a socket is open. */
  async #allowedFollowers(): Promise<Follower[]> {
    const allowed: Follower[] = [];
    const groups = Map.groupBy(this.#followers, ({ credential }) => credential.token ?? credential.session);
    for (const group of groups.values()) {
      const service = await serviceFor(this.daemon.service(), group[0]!.credential);
      if (service && (scopeOf(service) ?? this.run.user) === this.run.user) allowed.push(...group);
      else for (const { socket } of group) socket.close(CLOSE.notAllowed, "The token no longer allows this.");
    }
    return allowed;
  }

  #send(follower: Follower, outputs: string[]): void {
    const { socket } = follower;
    const hasRoom = (): boolean => socket.readyState === WebSocket.OPEN && socket.bufferedAmount < MAX_BUFFERED_BYTES;
    while (follower.seq < this.#entries.length && hasRoom()) socket.send(this.#entries[follower.seq++]!);
    for (const output of follower.wantsOutput ? outputs : []) if (hasRoom()) socket.send(output);
  }

  #closeAll(code: number, reason: string): void {
    for (const { socket } of this.#followers) socket.close(code, reason);
  }
}
