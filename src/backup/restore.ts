import { dirname, join, sep } from "node:path";
import { removeFolder } from "../agents/code.ts";
import { InputError, messageOf } from "../base/errors.ts";
import { explainFileError } from "../base/text_file.ts";
import { systemClock } from "../base/wait.ts";
import { ensureHome } from "../config/home.ts";
import { createRedactor } from "../config/secrets.ts";
import { defaultSettings } from "../config/settings.ts";
import { DATABASE_FILE, NewerDatabaseError } from "../store/database.ts";
import { isDatabaseInUse } from "../store/database_file.ts";
import { openStore } from "../store/store.ts";
import { followLinks, inspect, isSystemError } from "../workspace/paths.ts";
import { namesIn, syncFolder } from "../workspace/snapshots/io.ts";
import { type BackupManifest, REPLACED, STAGING_PREFIX, staysInPlace } from "./format.ts";
import { relocate } from "./relocate.ts";
import { unpack } from "./unpack.ts";

export interface RestoreResult {
  home: string;
  /** When the backup was made. */
  at: string;
  /** Where the home folder was, if that was another path. */
  moved_from: string | null;
  /** The folder that now has what the home held before. */
  replaced: string | null;
}

export interface RestoreOptions {
  /** Called if the home holds data, once the backup is known to be good. It throws to keep the home as it is. */
  approveReplacing(manifest: BackupManifest): Promise<void>;
  signal?: AbortSignal;
}

/** The backup is unpacked and checked in a folder of its own. Only then is anything in the home touched. */
export async function restore(home: string, file: string, options: RestoreOptions): Promise<RestoreResult> {
  checkUnused(home);
  const isNew = !inspect(home);
  ensureHome(home);
  const staging = Deno.makeTempDirSync({ dir: home, prefix: STAGING_PREFIX });
  try {
    const realHome = followLinks(sep, home);
    const manifest = await stage(file, staging, realHome, options.signal).catch((cause) => {
      options.signal?.throwIfAborted();
      throw new InputError(`Cannot restore ${file}: ${reasonOf(cause)}. Nothing was changed.`, { cause });
    });
    if (dataIn(home).length > 0) await options.approveReplacing(manifest);
    options.signal?.throwIfAborted();
    checkUnused(home);
    const formerHome = manifest.homes[0]!;
    const replaced = swap(home, staging);
    return { home, at: manifest.at, moved_from: formerHome === realHome ? null : formerHome, replaced };
  } finally {
    removeFolder(staging);
    if (isNew && namesIn(home).length === 0) Deno.removeSync(home);
  }
}

function checkUnused(home: string): void {
  const database = join(home, DATABASE_FILE);
  if (!inspect(database) || !isDatabaseInUse(database)) return;
  throw new InputError(`Another agentcore process is using ${home}. Stop the daemon and any run, chat or dashboard.`);
}

async function stage(file: string, staging: string, home: string, signal?: AbortSignal): Promise<BackupManifest> {
  using archive = Deno.openSync(file);
  if (archive.statSync().isDirectory) throw new InputError("it is a folder");
  const manifest = await unpack(archive, staging, signal);
  const database = join(staging, DATABASE_FILE);
  if (!inspect(database)?.size) throw new InputError("it has no database");

  const store = await openStore(staging, createRedactor(defaultSettings(staging)), systemClock).catch((error) => {
    const isNewer = error instanceof NewerDatabaseError;
    throw isNewer ? new InputError("it was written by a newer agentcore. Upgrade to restore it") : damagedDatabase();
  });
  try {
    if (store.database.findDamage()) throw damagedDatabase();
    if (manifest.homes[0] !== home) await relocate(store, staging, manifest.homes, home);
  } finally {
    store.close();
  }
  return manifest;
}

function damagedDatabase(): InputError {
  return new InputError("its database is damaged");
}

function reasonOf(error: unknown): string {
  if (error instanceof InputError) return error.message;
  if (isSystemError(error) && !(error instanceof Deno.errors.AlreadyExists)) return explainFileError(error);
  return `it is damaged, or is not a backup (${messageOf(error)})`;
}

function dataIn(home: string): string[] {
  return namesIn(home).filter((name) => !staysInPlace(name));
}

/** Moves the home's data aside and the staged data in. If a move fails, the earlier ones are taken back. */
function swap(home: string, staging: string): string | null {
  const aside = join(home, REPLACED, new Date().toISOString().replaceAll(":", "-"));
  const old = dataIn(home);
  const moves = [
    ...old.map((name) => ({ from: join(home, name), to: join(aside, name) })),
    ...namesIn(staging).map((name) => ({ from: join(staging, name), to: join(home, name) })),
  ];
  const done: typeof moves = [];
  try {
    for (const move of moves) {
      Deno.mkdirSync(dirname(move.to), { recursive: true, mode: 0o700 });
      Deno.renameSync(move.from, move.to);
      done.push(move);
    }
  } catch (cause) {
    for (const { from, to } of done.reverse()) Deno.renameSync(to, from);
    throw new InputError(`Cannot replace ${home}: ${explainFileError(cause)}. Nothing was changed.`, { cause });
  }
  syncFolder(home);
  return old.length > 0 ? aside : null;
}
