/**
 * Tells which folders have changed, so that a snapshot of a large workspace need not look at the others.
 *
 * It calls inotify directly. The kernel queues an event before the write returns, so reading the queue after a command
 * misses nothing. `Deno.watchFs` delivers events some time later, and watches a new folder only after a delay.
 */

import { statfsSync } from "node:fs";
import { lazy } from "../../base/lazy.ts";

const INOTIFY = {
  inotify_init1: { parameters: ["i32"], result: "i32" },
  inotify_add_watch: { parameters: ["i32", "buffer", "u32"], result: "i32" },
  read: { parameters: ["i32", "buffer", "usize"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
} as const;

const NONBLOCK_AND_CLOEXEC = 0o4000 | 0o2000000;
/** Every event but opening and reading, for a folder that is not reached through a link. */
const EVENTS = 0xfce | 0x1000000 | 0x2000000;
const EVENT_HEADER_BYTES = 16;
const QUEUE_OVERFLOWED = -1;

/** ext4, XFS, Btrfs, tmpfs, F2FS, ZFS and overlayfs. On a network or FUSE mount, changes can come with no event. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x1021994, 0xf2f52010, 0x2fc12fc1, 0x794c7630];

const libc = lazy(() => Deno.dlopen("libc.so.6", INOTIFY).symbols);

export function isLocalToLinux(folder: string): boolean {
  return Deno.build.os === "linux" && LOCAL_FILE_SYSTEMS.includes(statfsSync(folder).type >>> 0);
}

/** Loads what watching this folder will need. */
export function prepareWatching(folder: string): void {
  if (isLocalToLinux(folder)) libc();
}

export class Watcher implements Disposable {
  readonly #paths = new Map<number, string>();
  readonly #buffer = new Uint8Array(2 ** 16);

  private constructor(
    private readonly queue: number,
    private readonly root: string,
    private readonly device: number,
  ) {}

  /** Undefined where changes cannot be followed reliably. */
  static open(root: string): Watcher | undefined {
    if (!isLocalToLinux(root)) return undefined;
    const queue = libc().inotify_init1(NONBLOCK_AND_CLOEXEC);
    return queue < 0 ? undefined : new Watcher(queue, root, Deno.statSync(root).dev);
  }

  /** Call it before the folder is read. False for another file system, and past the system's limit on watches. */
  watch(path: string): boolean {
    const absolute = `${this.root}/${path}`;
    if (Deno.lstatSync(absolute).dev !== this.device) return false;
    const id = libc().inotify_add_watch(this.queue, new TextEncoder().encode(`${absolute}\0`), EVENTS);
    if (id >= 0) this.#paths.set(id, path);
    return id >= 0;
  }

  /** The folders in which something has changed since the last call. Undefined if events were lost. */
  changed(): Set<string> | undefined {
    const events = new DataView(this.#buffer.buffer);
    const ids = new Set<number>();
    for (let size; (size = libc().read(this.queue, this.#buffer, BigInt(this.#buffer.length))) > 0;) {
      for (let at = 0; at < size; at += EVENT_HEADER_BYTES + events.getUint32(at + 12, true)) {
        ids.add(events.getInt32(at, true));
      }
    }
    return ids.has(QUEUE_OVERFLOWED) ? undefined : new Set(ids.values().map((id) => this.#paths.get(id)!));
  }

  [Symbol.dispose](): void {
    libc().close(this.queue);
  }
}
