/** Reads a backup, which is untrusted: no entry may reach outside the folder that it is unpacked in. */
import { dirname, join } from "node:path";
import { createTarDecoder, type ParsedTarEntry, type TarHeader } from "modern-tar";
import { InputError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { oneLine } from "../base/text.ts";
import { syncFolder, writeAll } from "../workspace/snapshots/io.ts";
import { spareBytes } from "../workspace/snapshots/room.ts";
import { BACKUP_FORMAT, BackupManifest, isLeftOut, MANIFEST, mayBeLink } from "./format.ts";

const MANIFEST_BYTES = 65_536;

/** It returns only after the whole archive has matched its checksum. `folder` must be empty. */
export async function unpack(archive: Deno.FsFile, folder: string, signal?: AbortSignal): Promise<BackupManifest> {
  const entries = archive.readable.pipeThrough(new DecompressionStream("gzip"), { signal })
    .pipeThrough(createTarDecoder({ strict: true }));
  const unpacker = new Unpacker(folder);
  let manifest: BackupManifest | undefined;
  for await (const entry of entries) {
    if (manifest) await unpacker.add(entry);
    else manifest = await readManifest(entry);
  }
  if (!manifest) throw new InputError("it is empty");
  unpacker.finish();
  return manifest;
}

async function readManifest({ header, body }: ParsedTarEntry): Promise<BackupManifest> {
  const json = header.name === MANIFEST && header.size <= MANIFEST_BYTES && parseJson(await new Response(body).text());
  const format = BackupManifest.pick({ format: true }).safeParse(json).data?.format ?? 0;
  if (format > BACKUP_FORMAT) throw new InputError("it was written by a newer agentcore. Upgrade to restore it");
  const { data } = BackupManifest.safeParse(json);
  if (!data) throw new InputError("it is not a backup that `agentcore backup` wrote");
  return data;
}

class Unpacker {
  /** An entry's parent must be one of these, so nothing is ever written through a link. */
  readonly #folders = new Map<string, TarHeader>();
  readonly #files = new Set<string>();
  #roomBytes: number;

  constructor(private readonly root: string) {
    this.#roomBytes = spareBytes(root);
  }

  async add({ header, body }: ParsedTarEntry): Promise<void> {
    const { type, linkname = "" } = header;
    const name = header.name.replace(/\/$/, "");
    const forbidden = new InputError(`it holds ${JSON.stringify(oneLine(name, 200))}, which no backup can hold`);
    const isPlain = name.split("/").every((part) => !["", ".", ".."].includes(part));
    if (!isPlain || isLeftOut(name) || name.includes("/") && !this.#folders.has(dirname(name))) throw forbidden;

    const path = join(this.root, name);
    if (type === "file") {
      await this.#write(path, header, body);
      return void this.#files.add(name);
    }
    await body.cancel();
    if (type === "directory") {
      Deno.mkdirSync(path, { mode: 0o700 });
      this.#folders.set(name, header);
    } else if (type === "symlink" && mayBeLink(name)) Deno.symlinkSync(linkname, path);
    else if (type === "link" && this.#files.has(linkname)) Deno.linkSync(join(this.root, linkname), path);
    else throw forbidden;
  }

  /** Folders get their modes last, since a read-only one could not be filled. */
  finish(): void {
    for (const [name, header] of [...this.#folders].reverse()) {
      const path = join(this.root, name);
      syncFolder(path);
      setAttributes(path, header, name.includes("/") ? header.mode : 0o700);
    }
  }

  async #write(path: string, header: TarHeader, body: ParsedTarEntry["body"]): Promise<void> {
    this.#roomBytes -= header.size;
    if (this.#roomBytes < 0) throw new InputError("the disk has no room for what it holds");
    using file = Deno.openSync(path, { write: true, createNew: true, mode: 0o600 });
    for await (const chunk of body) writeAll(file, chunk);
    await file.syncData();
    setAttributes(path, header, header.mode);
  }
}

function setAttributes(path: string, { mtime }: TarHeader, mode = 0o600): void {
  if (mtime) Deno.utimeSync(path, mtime, mtime);
  Deno.chmodSync(path, mode & 0o777);
}
