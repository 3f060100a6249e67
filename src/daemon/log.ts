/** The daemon's log: one JSON object a line, in a file that never grows past a limit. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Daemon } from "../service/daemon.ts";

export interface LogRecord {
  time: string;
  level: Parameters<Daemon["log"]>[0];
  message: string;
  [field: string]: unknown;
}

const MAX_BYTES = 5 * 1024 * 1024;
const OLDER_FILES = 3;

export function logPath(home: string): string {
  return join(home, "logs", "daemon.log");
}

/** Never throws: a full disk is no reason to stop work that may not need it. */
export function appendToLog(home: string, record: LogRecord, maxBytes = MAX_BYTES): void {
  const path = logPath(home);
  const line = new TextEncoder().encode(`${JSON.stringify(record)}\n`);
  try {
    Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    if (existsSync(path) && Deno.statSync(path).size + line.length > maxBytes) rotate(path);
    Deno.writeFileSync(path, line, { append: true, mode: 0o600 });
  } catch {
    // If the log cannot be written, there is no other place to report that.
  }
}

export function lastRecord(home: string): LogRecord | undefined {
  try {
    return JSON.parse(Deno.readTextFileSync(logPath(home)).trimEnd().split("\n").at(-1) ?? "");
  } catch {
    return undefined;
  }
}

function rotate(path: string): void {
  for (let age = OLDER_FILES; age > 0; age--) {
    const younger = age === 1 ? path : `${path}.${age - 1}`;
    if (existsSync(younger)) Deno.renameSync(younger, `${path}.${age}`);
  }
}
