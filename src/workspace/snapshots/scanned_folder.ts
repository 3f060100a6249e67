import type { FileEntry, TreeEntry } from "./entry.ts";
import { hashOf } from "./io.ts";
import { rankOf } from "./room.ts";
import type { Stat } from "./stat.ts";

export interface ScannedItem {
  name: string;
  kind: TreeEntry["kind"];
  stat: Stat;
  omitted?: string;
  /** It is omitted because nothing would be lost with it, or because the user chose so. */
  expendable?: boolean;
  /** Of a file that was read, until its folder is recorded. */
  entry?: FileEntry;
  /** Of a link. */
  target?: string;
  /** Of a folder that could be read. */
  inside?: ScannedFolder;
}

export interface CachedNames {
  /** Sorted, and joined by the one character that no name holds: "/". */
  joined: string;
  /** While the folder has this stamp, it has these names. */
  stamp?: string;
}

/** A stored folder, as the stat cache holds it. */
export interface RecordedFolder {
  names: CachedNames;
  listing: string;
  at: string;
  digest: string;
  /** The files of the store that hold its listing and its copies, each with the size that it must have at least. */
  needs: Record<string, number>;
  /** The listing is valid while the scan finds this value. Absent if a file in it has to be read again. */
  signature?: string;
}

const STAT_FIELDS = 7;

/** What a scan found in one folder. Plain files are packed as numbers: an object for each slows a scan by a third. */
export class ScannedFolder {
  /** All but the plain files that are to be stored, by name. */
  readonly notable = new Map<string, ScannedItem>();
  /** Zeros for a name that has vanished, and for what snapshots do not look into, such as the ever-changing .git. */
  readonly stats: Float64Array;
  readonly empty: boolean;
  /** The size of the plain files. */
  bytes = 0;
  /** The files that have another name, in the workspace or outside it. */
  readonly hardLinks: ScannedItem[] = [];
  readonly rank: number;
  readonly scannedMs = Date.now();
  /** Any change in it after the scan will be reported by the watcher. */
  watched = false;
  /** A file turned out to be unreadable or not to fit, which a later snapshot must try again. */
  lostCopies = false;
  recorded?: RecordedFolder;

  constructor(readonly path: string, readonly names: CachedNames, look: (name: string) => ScannedItem | undefined) {
    const list = this.#nameList();
    const stats = this.stats = new Float64Array(list.length * STAT_FIELDS);
    this.rank = rankOf(path);
    this.empty = list.length === 0;
    for (let index = 0; index < list.length; index++) {
      const found = look(list[index]!);
      if (!found) continue;
      if (found.kind === "file" && !found.omitted) this.bytes += found.stat.size;
      else this.notable.set(found.name, found);
      if (found.kind === "other") continue;
      if (found.kind === "file" && found.stat.links > 1) this.hardLinks.push(found);
      const at = index * STAT_FIELDS;
      stats[at] = found.stat.mode + 1; // Never zero, which marks a gap.
      stats[at + 1] = found.stat.size;
      stats[at + 2] = found.stat.mtimeMs;
      stats[at + 3] = found.stat.ctimeMs;
      stats[at + 4] = found.stat.inode;
      stats[at + 5] = found.stat.bornMs ?? 0;
      stats[at + 6] = found.stat.links;
    }
  }

  get size(): number {
    return this.stats.length / STAT_FIELDS;
  }

  /** Sorted by name. */
  items(): ScannedItem[] {
    const { stats } = this;
    return this.#nameList().map((name, index): ScannedItem | undefined => {
      const at = index * STAT_FIELDS;
      if (this.notable.has(name) || stats[at] === 0) return this.notable.get(name);
      const stat = {
        mode: stats[at]! - 1,
        size: stats[at + 1]!,
        mtimeMs: stats[at + 2]!,
        ctimeMs: stats[at + 3]!,
        inode: stats[at + 4]!,
        links: stats[at + 6]!,
        bornMs: stats[at + 5] || undefined,
      };
      return { name, kind: "file", stat, entry: undefined };
    }).filter((item) => item !== undefined);
  }

  subfolders(): ScannedFolder[] {
    return [...this.notable.values()].map(({ inside }) => inside).filter((inside) => inside !== undefined);
  }

  /** A digest of all that the scan saw in the folder itself. `omitted` is why no file at all is stored. */
  signature(omitted: string | undefined): string {
    let text = `${omitted}\0${this.names.joined}\0${hashOf(new Uint8Array(this.stats.buffer))}`;
    for (const { name, kind, omitted, target } of this.notable.values()) {
      text += `\0${name}/${kind} ${omitted ?? target}`;
    }
    return hashOf(text);
  }

  omit(item: ScannedItem, reason: string): void {
    item.omitted = reason;
    this.notable.set(item.name, item);
  }

  giveUp(item: ScannedItem, reason: string): void {
    this.omit(item, reason);
    this.lostCopies = true;
  }

  #nameList(): string[] {
    return this.names.joined ? this.names.joined.split("/") : [];
  }
}
