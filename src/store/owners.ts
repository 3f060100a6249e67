import { join } from "node:path";

/**
 * Tells which processes are alive. Each one locks a file of its own, and the system frees that lock when the process
 * dies. So a lease needs no time-out, and a reused process id does no harm.
 */
export class Owners {
  #self?: { id: string; file: Deno.FsFile };

  constructor(private readonly folder: string) {}

  /** This process's id as an owner. */
  self(): string {
    if (!this.#self) {
      const id = crypto.randomUUID();
      Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      const file = Deno.openSync(join(this.folder, id), { write: true, createNew: true });
      file.lockSync(true);
      this.#self = { id, file };
    }
    return this.#self.id;
  }

  isAlive(id: string): boolean {
    if (id === this.#self?.id) return true;
    try {
      using file = Deno.openSync(join(this.folder, id));
      return !file.tryLockSync(false);
    } catch (error) {
      if (error instanceof Deno.errors.NotFound) return false;
      throw error;
    }
  }

  /** A heartbeat. If the process crashes, the last one tells when. */
  beat(): void {
    const now = new Date();
    this.#self?.file.utimeSync(now, now);
  }

  lastSeenMs(id: string): number | undefined {
    try {
      return Deno.statSync(join(this.folder, id)).mtime?.getTime();
    } catch {
      return undefined;
    }
  }

  forget(id: string): void {
    try {
      Deno.removeSync(join(this.folder, id));
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
  }

  close(): void {
    if (!this.#self) return;
    this.forget(this.#self.id);
    this.#self.file.close();
    this.#self = undefined;
  }
}
