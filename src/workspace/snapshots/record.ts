/** The second half of a snapshot: storing what the scan found, and reading only the files that may have changed. */

import { type Pause, sleep } from "../../base/wait.ts";
import { isMissing } from "../paths.ts";
import { childPath, type FileEntry, identity, type TreeEntry } from "./entry.ts";
import { CHUNK_BYTES, hashFile, hashOf, readSmallFile } from "./io.ts";
import { type PackWriter, rangeOf } from "./pack.ts";
import { byPriority, NO_ROOM, RANK, type Room } from "./room.ts";
import { type Scope, unreadable } from "./scan.ts";
import type { RecordedFolder, ScannedFolder, ScannedItem } from "./scanned_folder.ts";
import { CLOCK_TICK_MS, isSettled, stampOf, type Stat, timesOf } from "./stat.ts";
import { type FolderListing, objectName, type SnapshotStore } from "./store.ts";

export const TURNED_OFF = "snapshots.enabled is false";

export interface CopyProgress {
  files: number;
  bytes: number;
  totalFiles: number;
  totalBytes: number;
}

export interface Recording {
  scope: Scope;
  store: SnapshotStore;
  pack: PackWriter;
  room: Room;
  pause: Pause;
  /** A command of the run may be running, and could put a link or a pipe where the scan saw a file. */
  mayRace: boolean;
  onProgress?: (progress: CopyProgress) => void;
}

/** A folder whose listing has to be made again. */
interface StaleFolder {
  folder: ScannedFolder;
  signature: string;
  items: ScannedItem[];
}

interface UnreadFile {
  folder: ScannedFolder;
  item: ScannedItem;
  previous?: TreeEntry;
  rank: number;
  size: number;
}

/** Sets `recorded` on each of the folders, which come parents first. A file that gets no copy is marked so there. */
export async function record(
  recording: Recording,
  folders: ScannedFolder[],
  cache: Map<string, RecordedFolder>,
): Promise<void> {
  const { scope, store, pause } = recording;
  const omitted = scope.settings.enabled ? undefined : TURNED_OFF;
  const stale: StaleFolder[] = [];
  const unread: UnreadFile[] = [];
  for (const folder of folders.filter(({ recorded }) => !recorded).reverse()) {
    await pause();
    const cached = cache.get(folder.path);
    const signature = folder.signature(omitted);
    if (cached?.signature === signature && folder.subfolders().every(({ recorded }) => recorded)) {
      folder.recorded = cached.names === folder.names ? cached : { ...cached, names: folder.names };
      continue;
    }
    const known = cached && store.findListing(cached);
    const items = folder.items();
    stale.push({ folder, signature, items });
    for (const item of items) {
      if (item.kind !== "file" || item.omitted) continue;
      const previous = known?.get(item.name);
      if (previous?.kind === "file" && previous.stamp === stampOf(item.stat) && previous.omitted === omitted) {
        item.entry = previous;
      } else unread.push({ folder, item, previous, rank: folder.rank, size: item.stat.size });
    }
  }
  if (unread.length > 0) await readAll(recording, unread, folders.reduce((sum, { bytes }) => sum + bytes, 0));
  for (const folder of stale) await saveListing(recording, folder);
}

async function readAll(recording: Recording, files: UnreadFile[], workspaceBytes: number): Promise<void> {
  const { scope: { essential, settings }, room, pause, onProgress } = recording;
  const totalBytes = files.reduce((sum, { size }) => sum + size, 0);
  const progress = { files: 0, bytes: 0, totalFiles: files.length, totalBytes };
  room.measure();
  const isShort = settings.enabled && !room.fits(totalBytes);
  // Folder by folder is quicker to read, so the order changes only where it matters.
  if (isShort) files.sort(byPriority);
  function mustWait({ folder, item, previous, size }: UnreadFile): boolean {
    // An undo keeps the space for what it replaces and restores.
    if (essential) return !essential.has(childPath(folder.path, item.name));
    // The copies of earlier runs count here, or each run would take half of what the last one left.
    return previous?.omitted === NO_ROOM && !room.fits(size + (workspaceBytes - totalBytes) / 2);
  }
  for (const file of files) {
    if (isShort && mustWait(file)) {
      file.folder.giveUp(file.item, NO_ROOM);
      continue;
    }
    onProgress?.(progress);
    // Most files need no waiting, and an `await` for each would be a tenth of the time.
    const waiting = read(recording, file) ?? pause();
    if (waiting) await waiting;
    progress.files++;
    progress.bytes += file.size;
  }
}

/** Sets the item's entry, unless the file has vanished or gets no copy. */
function read(recording: Recording, file: UnreadFile): Promise<void> | void {
  const { scope: { root, settings: { enabled }, essential }, store, pack, room, pause } = recording;
  const { folder, item, previous, size } = file;
  const isSmall = size <= CHUNK_BYTES;
  const need = essential?.has(childPath(folder.path, item.name))
    ? "essential"
    : isSmall && folder.rank === RANK.user
    ? "document"
    : "ordinary";
  if (enabled && !room.fits(size, need)) return folder.giveUp(item, NO_ROOM);

  const path = `${root}/${folder.path}/${item.name}`;
  const entry = fileEntry(item.stat, enabled ? undefined : TURNED_OFF);
  if (isSettled(item.stat, folder.scannedMs)) entry.stamp = stampOf(item.stat);
  const fail = (error: unknown): void => isMissing(error) ? undefined : folder.giveUp(item, unreadable(error));
  async function readLarge(): Promise<void> {
    const opened = await Deno.open(path).catch(fail);
    if (!opened) return;
    using source = opened;
    entry.hash = await hashFile(source, pause);
    if (enabled) entry.hash = await store.saveFile(path, entry, pause);
    room.useAtMost(size);
    item.entry = entry;
  }

  let bytes: Uint8Array;
  try {
    if (recording.mayRace && !Deno.lstatSync(path).isFile) return;
    if (!isSmall) return readLarge().catch((error) => isMissing(error) ? undefined : Promise.reject(error));
    bytes = readSmallFile(path, size);
  } catch (error) {
    return fail(error);
  }
  entry.hash = hashOf(bytes);
  item.entry = entry;
  if (!enabled) return;
  const sizeBefore = pack.size;
  entry.at = (previous?.kind === "file" && previous.hash === entry.hash && previous.at) || pack.add(entry.hash, bytes);
  room.use(pack.size - sizeBefore);
}

/** Its subfolders must be recorded first. */
async function saveListing({ pack, pause }: Recording, { folder, signature, items }: StaleFolder): Promise<void> {
  await pause();
  const listing: FolderListing = new Map();
  const needs: RecordedFolder["needs"] = {};
  let settled = !folder.lostCopies;
  for (const item of items) {
    const { entry, kind, omitted, stat } = item;
    // A file that is not read is compared by its time, so the clock must advance before anything can write to it.
    if (omitted && Math.abs(Date.now() - stat.mtimeMs) < CLOCK_TICK_MS) await sleep(CLOCK_TICK_MS);
    if (kind !== "file" || omitted) listing.set(item.name, describe(item));
    else if (entry) listing.set(item.name, entry);
    if (kind === "file" && !omitted && !entry?.stamp) settled = false;
    if (entry?.hash && !entry.omitted && !entry.at?.startsWith(pack.name)) addNeed(needs, entry);
    item.entry = undefined;
  }
  const bytes = new TextEncoder().encode(JSON.stringify([...listing]));
  const hash = hashOf(bytes);
  const at = pack.add(hash, bytes);
  needs[objectName({ at })] = pack.size;
  folder.recorded = {
    names: folder.names,
    listing: hash,
    at,
    needs,
    digest: hashOf(JSON.stringify(Array.from(listing, ([name, entry]) => [name, identity(entry)]))),
    signature: settled ? signature : undefined,
  };
}

function addNeed(needs: RecordedFolder["needs"], entry: FileEntry): void {
  const name = objectName(entry);
  const range = entry.at ? rangeOf(entry.at) : { offset: 0, length: entry.size };
  needs[name] = Math.max(needs[name] ?? 0, range.offset + range.length);
}

/** The entry of anything but a file that was read. */
export function describe({ kind, stat, omitted, target, inside }: ScannedItem): TreeEntry {
  const base = { ...timesOf(stat), omitted };
  switch (kind) {
    case "file":
      return fileEntry(stat, omitted);
    case "link":
      return { ...base, kind, target: target! };
    case "other":
      return { kind, changedMs: 0, omitted: omitted! };
    case "folder": {
      const { listing, at, digest } = inside?.recorded ?? {};
      return { ...base, kind, mode: stat.mode, listing, at, digest, empty: inside?.empty || undefined };
    }
  }
}

function fileEntry(stat: Stat, omitted: string | undefined): FileEntry {
  const { mode, size, mtimeMs } = stat;
  const { changedMs, bornMs } = timesOf(stat);
  const inode = stat.links > 1 ? stat.inode : undefined;
  return { kind: "file", mode, size, mtimeMs, changedMs, bornMs, omitted, inode };
}
