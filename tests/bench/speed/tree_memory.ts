/** The memory of all that the benchmark has started. Looking takes processor time, so no timed trial uses it. */
const SAMPLE_MS = 2;

/** The largest sum of the resident sets of all descendants of this process, while `work` runs. */
export async function peakTreeMiB(work: () => Promise<unknown>): Promise<number> {
  let peakKiB = 0;
  const timer = setInterval(() => {
    const kiB = descendantsOf("self").reduce((sum, pid) => sum + residentKiB(pid), 0);
    peakKiB = Math.max(peakKiB, kiB);
  }, SAMPLE_MS);
  await work().finally(() => clearInterval(timer));
  if (peakKiB === 0) throw new Error("No process was seen. The kernel must list children in /proc.");
  return peakKiB / 1024;
}

function descendantsOf(pid: string): string[] {
  const threads = whileAlive(() => [...Deno.readDirSync(`/proc/${pid}/task`)]) ?? [];
  const children = threads.flatMap(({ name }) => read(`/proc/${pid}/task/${name}/children`).match(/\d+/g) ?? []);
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Between fork and exec a child shows its parent's memory, which must not count twice. The kernel flags such a child. */
function residentKiB(pid: string): number {
  const flags = Number(read(`/proc/${pid}/stat`).split(") ").at(-1)!.split(" ")[6]);
  const status = read(`/proc/${pid}/status`);
  const FORKED_WITHOUT_EXEC = 0x40;
  return flags & FORKED_WITHOUT_EXEC ? 0 : Number(/^VmRSS:\s+(\d+)/m.exec(status)?.[1] ?? 0);
}

function read(path: string): string {
  return whileAlive(() => Deno.readTextFileSync(path)) ?? "";
}

/** A process can end at any moment. */
function whileAlive<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
