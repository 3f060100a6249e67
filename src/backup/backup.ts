import { dirname, join, sep } from "node:path";
import { createTarPacker, type TarHeader, type TarPackController } from "modern-tar";
import { InputError } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { explainFileError } from "../base/text_file.ts";
import { VERSION } from "../base/version.ts";
import { DATABASE_FILE } from "../store/database.ts";
import { copyDatabase } from "../store/database_file.ts";
import { followLinks, inspect, isMissing, isSystemError } from "../workspace/paths.ts";
import { CHUNK_BYTES, syncFolder, writeAll } from "../workspace/snapshots/io.ts";
import { SnapshotStore } from "../workspace/snapshots/store.ts";
import { BACKUP_FORMAT, type BackupManifest, isLeftOut, MANIFEST, mayBeLink } from "./format.ts";

export interface BackupResult {
  file: string;
  bytes: number;
  /** What could not be read, and so is not in the backup. */
  unreadable: { path: string; reason: string }[];
}

/** Writes the home folder to a new file, which appears whole or not at all. Other processes may go on working. */
export async function backUp(home: string, file: string, signal?: AbortSignal): Promise<BackupResult> {
  const refusal = (reason: string): InputError => new InputError(`Cannot write ${file}: ${reason}.`);
  if (!inspect(join(home, DATABASE_FILE))) {
    throw new InputError(`There is nothing to back up: ${home} has no database.`);
  }
  if (inspect(file)) throw refusal("it exists already. Give another name, such as one with the date");
  const realHome = followLinks(sep, home);
  if (isWithin(followLinks(sep, file), realHome)) {
    throw refusal("it is inside the home folder, and would be lost with it");
  }

  let drafts: string | undefined;
  try {
    drafts = Deno.makeTempDirSync({ dir: dirname(file), prefix: ".agentcore-backup-" });
    const [database, draft] = [join(drafts, DATABASE_FILE), join(drafts, "archive")];
    const homes = [...new Set([realHome, home])];
    const manifest = { format: BACKUP_FORMAT, version: VERSION, at: new Date().toISOString(), homes };
    // Nothing is pruned meanwhile. The database comes first, since a file is written before an event refers to it.
    const unreadable = await new SnapshotStore(join(home, "snapshots"), home).use(() => {
      copyDatabase(join(home, DATABASE_FILE), database);
      Deno.chmodSync(database, 0o600);
      return writeArchive(draft, { home, database, manifest }, signal).catch((error) => {
        throw isSystemError(error) ? refusal(explainFileError(error)) : error;
      });
    });
    Deno.renameSync(draft, file);
    syncFolder(dirname(file));
    return { file, bytes: Deno.statSync(file).size, unreadable };
  } catch (error) {
    throw isSystemError(error) ? refusal(explainFileError(error)) : error;
  } finally {
    if (drafts) Deno.removeSync(drafts, { recursive: true });
  }
}

async function writeArchive(
  path: string,
  { home, database, manifest }: { home: string; database: string; manifest: BackupManifest },
  signal?: AbortSignal,
): Promise<BackupResult["unreadable"]> {
  using file = Deno.openSync(path, { write: true, createNew: true, mode: 0o600 });
  const { readable, controller } = createTarPacker();
  const packer = new Packer(controller);
  async function pack(): Promise<void> {
    const text = new Blob([JSON.stringify(manifest)]);
    await text.stream().pipeTo(controller.add({ name: MANIFEST, size: text.size, mode: 0o600 }));
    await packer.add(DATABASE_FILE, database);
    for (const name of namesToPack(home)) {
      if (name !== DATABASE_FILE && name !== MANIFEST) await packer.add(name, join(home, name));
    }
    controller.finalize();
  }
  const packing = pack().catch((error) => controller.error(error));
  for await (const chunk of readable.pipeThrough(new CompressionStream("gzip"), { signal })) writeAll(file, chunk);
  await packing;
  await file.sync();
  return packer.unreadable;
}

/** In reverse order, so that a snapshot's record (in workspaces/) is read before the objects/ that it refers to. */
function namesToPack(folder: string): string[] {
  return Array.from(Deno.readDirSync(folder), ({ name }) => name).sort().reverse();
}

class Packer {
  readonly unreadable: BackupResult["unreadable"] = [];
  /** The first name of each file that has several. Follow-ups share their packages in that way. */
  readonly #firstNames = new Map<string, string>();

  constructor(private readonly tar: TarPackController) {}

  /** Sockets and pipes are passed over, since they hold no data. */
  async add(name: string, path: string): Promise<void> {
    if (isLeftOut(name)) return;
    const info = this.#reading(path, mayBeLink(name) ? Deno.lstatSync : Deno.statSync);
    if (!info) return;
    const header = { name, size: 0, mode: info.mode! & 0o777, mtime: info.mtime ?? undefined };
    if (info.isFile) return await this.#addFile(header, path, info);
    if (info.isSymlink) {
      const linkname = this.#reading(path, Deno.readLinkSync);
      if (linkname) await this.tar.add({ ...header, type: "symlink", linkname }).close();
    } else if (info.isDirectory) {
      await this.tar.add({ ...header, type: "directory" }).close();
      for (const child of this.#reading(path, namesToPack) ?? []) await this.add(`${name}/${child}`, join(path, child));
    }
  }

  async #addFile(header: TarHeader, path: string, seen: Deno.FileInfo): Promise<void> {
    using file = this.#reading(path, Deno.openSync);
    if (!file) return;
    const { size, dev, ino, nlink } = file.statSync();
    // It was replaced just now, perhaps by a link, which must not be followed.
    if (ino !== seen.ino || dev !== seen.dev) return await this.add(header.name, path);
    const linkname = nlink! > 1 ? this.#firstNames.getOrInsert(`${dev}/${ino}`, header.name) : header.name;
    if (linkname !== header.name) return await this.tar.add({ ...header, type: "link", linkname }).close();

    // A run may be writing the file. The entry must still have the size that its header gives.
    const body = this.tar.add({ ...header, size }).getWriter();
    for (let left = size; left > 0;) {
      const chunk = new Uint8Array(Math.min(left, CHUNK_BYTES));
      const length = file.readSync(chunk) ?? chunk.length;
      await body.write(chunk.subarray(0, length));
      left -= length;
    }
    await body.close();
  }

  /** What has vanished since its folder was listed is no longer part of the home. */
  #reading<T>(path: string, read: (path: string) => T): T | undefined {
    try {
      return read(path);
    } catch (error) {
      if (!isMissing(error)) this.unreadable.push({ path, reason: explainFileError(error) });
    }
  }
}
