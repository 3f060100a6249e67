/** A home folder has one daemon at most. It holds a lock, which the system frees if the daemon dies. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../base/errors.ts";
import { sleep } from "../base/wait.ts";
import type { DaemonHealth } from "../service/daemon.ts";

export interface Instance {
  pid: number;
  port: number;
  health: DaemonHealth;
}

const LOCK = "daemon.lock";
const STATE = "daemon.json";
const LOCK_TRIES = 10;
const LOCK_RETRY_MS = 50;

/** A daemon counts as running once it listens. */
export function runningDaemon(home: string): Instance | undefined {
  try {
    using lock = Deno.openSync(join(home, LOCK));
    return lock.tryLockSync(false) ? undefined : JSON.parse(Deno.readTextFileSync(join(home, STATE)));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

export interface Claim extends Disposable {
  /** Sets what `runningDaemon` tells other processes. */
  publish(instance: Instance): void;
}

export async function claimHome(home: string): Promise<Claim> {
  const lock = Deno.openSync(join(home, LOCK), { write: true, create: true, mode: 0o600 });
  // Whoever asks whether a daemon runs holds the lock for a moment.
  for (let tries = 1; !lock.tryLockSync(true); tries++) {
    if (tries < LOCK_TRIES) {
      await sleep(LOCK_RETRY_MS);
      continue;
    }
    lock.close();
    const other = runningDaemon(home);
    const which = other ? ` (process ${other.pid}, port ${other.port})` : "";
    throw new InputError(`A daemon is already running for ${home}${which}. See \`agentcore daemon status\`.`);
  }

  const path = join(home, STATE);
  const withdraw = (): void => rmSync(path, { force: true });
  withdraw();
  let published = "";
  return {
    publish(instance) {
      const text = JSON.stringify(instance);
      if (text === published) return;
      Deno.writeTextFileSync(`${path}.new`, text, { mode: 0o600 });
      Deno.renameSync(`${path}.new`, path);
      published = text;
    },
    [Symbol.dispose]() {
      withdraw();
      lock.close();
    },
  };
}
