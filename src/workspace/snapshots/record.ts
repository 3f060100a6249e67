/** The second half of a snapshot: storing what the scan found, and reading only the files that may have changed. */

import { setTimeout } from "node:timers/promises";
import type { Pause } from "../../protocol/wait.ts";
import { isMissing } from "../paths.ts";
import { type Entry, type FileEntry, identity } from "./entry.ts";
import { chunksOf, drain, hashOf } from "./io.ts";
import { type Scope, unreadable } from "./scan.ts";
import type { CachedNames, Found, ScannedFolder } from "./scanned_folder.ts";
import { CLOCK_TICK_MS, isSettled, stampOf, type Stat, statOf, timesOf } from "./stat.ts";
import type { Listing, Store } from "./store.ts";

export const TURNED_OFF = "snapshots.enabled is false";

/** A stored folder, as the stat cache holds it. */
export interface Recorded {
  names: CachedNames;
  listing: string;
  digest: string;
  /** While the scan finds this, the listing holds. Absent if a file in it has to be read again. */
  signature?: string;
}

export class Recorder {
  readonly recorded = new Map<ScannedFolder, Recorded>();

  constructor(private scope: Scope, private store: Store, private pause: Pause) {}

  /** Its subfolders must be recorded first. A file that turns out unreadable is marked so in `folder`. */
  async record(folder: ScannedFolder, cached: Recorded | undefined): Promise<void> {
    const { names } = folder;
    const signature = this.#signature(folder);
    if (cached?.signature === signature) {
      this.recorded.set(folder, cached.names === names ? cached : { ...cached, names });
      return;
    }
    const previous = cached && this.store.findListing(cached.listing);
    const listing: Listing = new Map();
    let settled = true;
    for (const item of folder.items()) {
      const mustRead = item.kind === "file" && !item.omitted;
      const entry = mustRead ? await this.#read(folder, item, previous?.get(item.name)) : this.describe(item);
      if (mustRead && !(entry?.kind === "file" && entry.stamp)) settled = false;
      // A file that is not read goes by its time, so let the clock move on before anything can write to it.
      if (item.omitted && Math.abs(Date.now() - item.stat.mtimeMs) < CLOCK_TICK_MS) await setTimeout(CLOCK_TICK_MS);
      if (entry) listing.set(item.name, entry);
    }
    this.recorded.set(folder, {
      names,
      listing: this.store.saveListing(listing),
      digest: hashOf(JSON.stringify(Array.from(listing, ([name, entry]) => [name, identity(entry)]))),
      signature: settled ? signature : undefined,
    });
  }

  describe({ kind, stat, omitted, target, inside }: Found): Entry {
    const base = { ...timesOf(stat), omitted };
    switch (kind) {
      case "file":
        return fileEntry(stat, omitted);
      case "link":
        return { ...base, kind, target: target! };
      case "other":
        return { kind, changedMs: 0, omitted: omitted! };
      case "folder": {
        const { listing, digest } = (inside && this.recorded.get(inside)) ?? {};
        return { ...base, kind, mode: stat.mode, listing, digest, empty: inside?.empty || undefined };
      }
    }
  }

  #signature({ names, stats, notable }: ScannedFolder): string {
    let text = `${this.scope.settings.enabled}\0${names.joined}`;
    for (const { name, kind, omitted, target, inside } of notable.values()) {
      text += `\0${name}/${kind} ${omitted ?? target ?? this.recorded.get(inside!)!.listing}`;
    }
    return hashOf(new Uint8Array(stats.buffer), text);
  }

  /** Undefined if the file has vanished since the scan. */
  async #read(folder: ScannedFolder, item: Found, previous: Entry | undefined): Promise<Entry | undefined> {
    const { enabled } = this.scope.settings;
    const omitted = enabled ? undefined : TURNED_OFF;
    if (previous?.kind === "file" && previous.stamp === stampOf(item.stat) && previous.omitted === omitted) {
      return previous;
    }
    await this.pause();
    let opened: Deno.FsFile;
    try {
      const path = `${this.scope.root}/${folder.path}/${item.name}`;
      if (!Deno.lstatSync(path).isFile) return undefined; // Opening a pipe would block.
      opened = Deno.openSync(path);
    } catch (error) {
      if (isMissing(error)) return undefined;
      folder.omit(item, unreadable(error));
      return this.describe(item);
    }
    using file = opened;
    const stat = statOf(file.statSync());
    const stamp = isSettled(stat) && stampOf(stat) === stampOf(item.stat) ? stampOf(stat) : undefined;
    const hash = enabled
      ? await this.store.saveContent(file, stat.size, this.pause)
      : await drain(chunksOf(file, stat.size), this.pause);
    return { ...fileEntry(stat, omitted), hash, stamp };
  }
}

function fileEntry(stat: Stat, omitted: string | undefined): FileEntry {
  return { kind: "file", mode: stat.mode, size: stat.size, mtimeMs: stat.mtimeMs, ...timesOf(stat), omitted };
}
