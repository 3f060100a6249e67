import type { Entry } from "./entry.ts";
import type { Stat } from "./stat.ts";

export interface Found {
  name: string;
  kind: Entry["kind"];
  stat: Stat;
  omitted?: string;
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

const STAT_FIELDS = 6;

/** What a scan found in one folder. Plain files are packed as numbers: an object for each slows a scan by a third. */
export class ScannedFolder {
  /** All but the plain files that are to be stored, by name. */
  readonly notable = new Map<string, Found>();
  /** Zeros for a name that has vanished, and for what snapshots do not look into, such as the ever-changing .git. */
  readonly stats: Float64Array;
  readonly empty: boolean;
  /** The size of the plain files. */
  bytes = 0;

  constructor(readonly path: string, readonly names: CachedNames, look: (name: string) => Found | undefined) {
    const list = this.#nameList();
    const stats = this.stats = new Float64Array(list.length * STAT_FIELDS);
    this.empty = list.length === 0;
    for (let index = 0; index < list.length; index++) {
      const found = look(list[index]!);
      if (!found) continue;
      if (found.kind === "file" && !found.omitted) this.bytes += found.stat.size;
      else this.notable.set(found.name, found);
      if (found.kind === "other") continue;
      const at = index * STAT_FIELDS;
      stats[at] = found.stat.mode + 1; // Never zero, which marks a gap.
      stats[at + 1] = found.stat.size;
      stats[at + 2] = found.stat.mtimeMs;
      stats[at + 3] = found.stat.ctimeMs;
      stats[at + 4] = found.stat.inode;
      stats[at + 5] = found.stat.bornMs ?? 0;
    }
  }

  /** Sorted by name. */
  items(): Found[] {
    return this.#nameList().flatMap((name, index): Found | Found[] => {
      const at = index * STAT_FIELDS;
      const [mode = 0, size = 0, mtimeMs = 0, ctimeMs = 0, inode = 0, born] = this.stats.subarray(at, at + STAT_FIELDS);
      const stat = { mode: mode - 1, size, mtimeMs, ctimeMs, inode, bornMs: born || undefined };
      return this.notable.get(name) ?? (mode === 0 ? [] : { name, kind: "file", stat });
    });
  }

  omit(item: Found, reason: string): void {
    item.omitted = reason;
    this.notable.set(item.name, item);
  }

  #nameList(): string[] {
    return this.names.joined ? this.names.joined.split("/") : [];
  }
}
