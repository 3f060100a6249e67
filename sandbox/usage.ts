/** Measures commands from the host, for the backends that have no hard caps. */
import type { SandboxSettings } from "../src/config/settings.ts";
import { markOf } from "./guest/processes.ts";
import { entriesOf, entryAt, smallText } from "./paths.ts";
import type { Exit } from "./sandbox.ts";

export type UsageLimits = Pick<SandboxSettings, "memory_mb" | "processes">;
type ProcessTable = (pid: number) => { memoryKb: number; children: number[] };

const hasProcTree = (): boolean => entryAt(`/proc/${Deno.pid}/task/${Deno.pid}/children`) !== undefined;

export const canMeasure = (): boolean => hasProcTree() || entryAt("/bin/ps") !== undefined;

/** The limit that a process and its descendants have passed, if any. */
export async function checkProcess(pid: number, limits: UsageLimits): Promise<Exit["limit"]> {
  return check(await readTable(), [pid], limits);
}

/** The same for a command in the sandbox of the `bwrap` process. All counts that is not marked as another command's. */
export async function checkInSandbox(bwrap: number, otherIds: number[], limits: UsageLimits): Promise<Exit["limit"]> {
  const table = await readTable();
  const belowRunner = table(bwrap).children.flatMap((runner) => table(runner).children);
  return check(table, belowRunner.filter((pid) => !otherIds.includes(markOf(pid))), limits);
}

function check(table: ProcessTable, roots: number[], limits: UsageLimits): Exit["limit"] {
  const queue = [...roots];
  let totalKb = 0;
  for (const pid of queue) {
    if (queue.length > limits.processes) return "processes";
    const { memoryKb, children } = table(pid);
    totalKb += memoryKb;
    queue.push(...children);
  }
  return totalKb / 1024 > limits.memory_mb ? "memory" : undefined;
}

/** Linux only. */
export function childrenOf(pid: number): number[] {
  const lists = entriesOf(`/proc/${pid}/task`).map(({ name }) => smallText(`/proc/${pid}/task/${name}/children`));
  return lists.join(" ").split(" ").filter(Boolean).map(Number);
}

function readProc(pid: number): ReturnType<ProcessTable> {
  // Mapped files are left out: the kernel can drop them, and every process of a program shares them.
  const sizes = [...smallText(`/proc/${pid}/status`).matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm)];
  return { memoryKb: sizes.reduce((sum, [, kb]) => sum + Number(kb), 0), children: childrenOf(pid) };
}

async function readTable(): Promise<ProcessTable> {
  if (hasProcTree()) return readProc;
  const { stdout } = await new Deno.Command("/bin/ps", { args: ["-A", "-o", "pid=,ppid=,rss="] }).output();
  const rows = new TextDecoder().decode(stdout).split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  return (pid) => ({
    memoryKb: rows.find(([own]) => own === pid)?.[2] ?? 0,
    children: rows.filter(([, parent]) => parent === pid).map(([own]) => own!),
  });
}
