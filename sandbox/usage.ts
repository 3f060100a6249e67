import { entriesOf, entryAt, smallText } from "./paths.ts";

export interface Usage {
  processes: number;
  memoryMb: number;
}

const hasProcTree = (): boolean => entryAt(`/proc/${Deno.pid}/task/${Deno.pid}/children`) !== undefined;

export const canMeasure = (): boolean => hasProcTree() || entryAt("/bin/ps") !== undefined;

/** What a process and all below it use. Counting stops a little past `maxProcesses`. */
export async function measure(pid: number, maxProcesses: number): Promise<Usage> {
  const look = hasProcTree() ? lookInProc : await lookWithPs();
  const queue = [pid];
  let memoryKb = 0;
  for (let next = 0; next < queue.length && next <= maxProcesses; next++) {
    const found = look(queue[next]!);
    memoryKb += found.memoryKb;
    queue.push(...found.children);
  }
  return { processes: queue.length, memoryMb: memoryKb / 1024 };
}

type Look = (pid: number) => { memoryKb: number; children: number[] };

function lookInProc(pid: number): ReturnType<Look> {
  // Mapped files are left out: the kernel can drop them, and every process of a program shares them.
  const sizes = [...smallText(`/proc/${pid}/status`).matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm)];
  return { memoryKb: sizes.reduce((sum, [, kb]) => sum + Number(kb), 0), children: childrenOf(pid) };
}

/** Linux only. */
export function childrenOf(pid: number): number[] {
  return entriesOf(`/proc/${pid}/task`).flatMap(({ name }) =>
    smallText(`/proc/${pid}/task/${name}/children`).split(" ")
  )
    .filter(Boolean).map(Number);
}

async function lookWithPs(): Promise<Look> {
  const { stdout } = await new Deno.Command("/bin/ps", { args: ["-A", "-o", "pid=,ppid=,rss="] }).output();
  const rows = new TextDecoder().decode(stdout).split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  return (pid) => ({
    memoryKb: rows.find(([own]) => own === pid)?.[2] ?? 0,
    children: rows.filter(([, parent]) => parent === pid).map(([own]) => own!),
  });
}
