/** Finds the credential files under a folder, and on later passes reads only what has changed. */
import { isWithin } from "../base/paths.ts";
import { pacer } from "../base/wait.ts";
import { credentialKind } from "./credential_files.ts";
import { secretsInFile } from "./file_secrets.ts";
import type { NamedSecret } from "./values.ts";

const MAX_FILE_BYTES = 5 * 2 ** 20;
/** A file system's clock is coarse, so what changed this recently may change again and keep its time. */
const SETTLE_MS = 2000;
/** Installed packages are searched once. They can have most of a workspace's folders, and nobody edits them. */
const INSTALLED = /\/(node_modules|site-packages)$/;
/** The work that may come before a run's first request. Opening a folder costs about as much as ten names. */
const NEARBY_NAMES = 300;
const NAMES_PER_FOLDER = 10;

interface SearchedFolder {
  stamp?: string;
  folders: string[];
  candidates: string[];
  names: number;
}

export class CredentialSearch {
  readonly #folders = new Map<string, SearchedFolder>();
  readonly #files = new Map<string, { stamp?: string; isCredential: boolean }>();
  #found: NamedSecret[] = [];
  #readOutside = (): void => {};
  /** Whether the whole folder has been searched at least once. */
  isComplete = false;

  /** `root` is a real path. `skipped` is a folder that is left out. `onFound` may be given a secret more than once. */
  constructor(
    readonly root: string,
    private readonly skipped: string,
    private readonly onFound: (secrets: NamedSecret[]) => void,
  ) {}

  /** Searches to any depth, and returns the credential files. */
  async everywhere(signal?: AbortSignal): Promise<string[]> {
    const pause = pacer(signal);
    const files: string[] = [];
    const pending = [{ path: this.root, installed: false }];
    for (const { path, installed } of pending) {
      await pause();
      const { folders, candidates } = installed && this.#folders.get(path) || this.#list(path);
      files.push(...candidates.filter((file) => this.#readInside(file)));
      for (const inner of folders) pending.push({ path: inner, installed: installed || INSTALLED.test(inner) });
    }
    this.#readOutside();
    this.#report();
    this.isComplete = true;
    return files;
  }

  /** Reads these too, now and in each later search. `files` lie under `top`, which holds the root. */
  include(top: string, files: string[], gitConfigs: string[]): void {
    const candidates = files.filter((file) => credentialKind(file));
    this.#readOutside = () => {
      for (const file of candidates) this.#readInside(file, top);
      // That of a submodule or a bare repository is in a folder of another name.
      for (const file of gitConfigs) this.#read(file, `${file}/.git/config`);
    };
    this.#readOutside();
    this.#report();
  }

  /** Reads the given files, which are inside the root or are attached, and searches only the nearest folders. */
  nearby(inside: string[], attached: string[]): void {
    for (const file of attached) this.#read(file, file);
    for (const file of inside) this.#readInside(file);
    const pending = [this.root];
    for (let [next, seen] = [0, 0]; next < pending.length && seen < NEARBY_NAMES; next++) {
      const { folders, candidates, names } = this.#list(pending[next]!);
      for (const file of candidates) this.#readInside(file);
      for (const inner of folders) if (!INSTALLED.test(inner)) pending.push(inner);
      seen += NAMES_PER_FOLDER + names;
    }
    this.#report();
  }

  #report(): void {
    if (this.#found.length > 0) this.onFound(this.#found.splice(0));
  }

  /** Returns whether it is a credential file. `name` decides its kind. */
  #read(path: string, name: string): boolean {
    const kind = credentialKind(name);
    const info = kind && attempt(() => Deno.statSync(path));
    if (!kind || !info?.isFile) return false;
    const [stamp, known] = [stampOf(info), this.#files.get(name)];
    if (stamp !== undefined && known?.stamp === stamp) return known.isCredential;
    const secrets = secretsInFile(name, kind, attempt(() => readStart(path, info.size)) ?? new Uint8Array());
    const isCredential = secrets.length > 0 || kind === "variables" || kind === "secrets";
    this.#files.set(name, { stamp, isCredential });
    this.#found = this.#found.concat(secrets);
    return isCredential;
  }

  /** A link out of the workspace is not followed, or a command could test its guesses about any file against the masks. */
  #readInside(path: string, root = this.root): boolean {
    const real = attempt(() => Deno.realPathSync(path));
    if (real === undefined || !isWithin(real, root)) return false;
    return this.#read(real, credentialKind(path) ? path : real);
  }

  #list(path: string): SearchedFolder {
    const stamp = stampOf(attempt(() => Deno.lstatSync(path)));
    const known = this.#folders.get(path);
    if (stamp !== undefined && known?.stamp === stamp) return known;
    const folder: SearchedFolder = { stamp, folders: [], candidates: [], names: 0 };
    for (const { name, isDirectory } of attempt(() => [...Deno.readDirSync(path)]) ?? []) {
      folder.names++;
      const inner = `${path === "/" ? "" : path}/${name}`;
      if (name === ".git") folder.candidates.push(`${inner}/config`);
      else if (isDirectory && inner !== this.skipped) folder.folders.push(inner);
      else if (credentialKind(inner)) folder.candidates.push(inner);
    }
    this.#folders.set(path, folder);
    return folder;
  }
}

/** It differs after any change. Returns nothing if that cannot be relied on yet. */
function stampOf(info: Deno.FileInfo | undefined): string | undefined {
  const changedAt = info?.ctime?.getTime() ?? Infinity;
  return Date.now() - changedAt > SETTLE_MS ? `${info?.ino} ${info?.size} ${changedAt}` : undefined;
}

function readStart(path: string, size: number): Uint8Array {
  using file = Deno.openSync(path);
  const bytes = new Uint8Array(Math.min(size, MAX_FILE_BYTES));
  return bytes.subarray(0, file.readSync(bytes) ?? 0);
}

/** What agentcore cannot read, no tool can read either. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
