/** The runner's duties as the first process of a container. */

/** A variable that tells which command a process came from, even after it has left that command's process group. */
export const MARK = "AGENTCORE_COMMAND";

const PR_SET_DUMPABLE = 4;
const WNOHANG = 1;
const SYMBOLS = {
  prctl: { parameters: ["i32", "usize"], result: "i32" },
  waitpid: { parameters: ["i32", "pointer", "i32"], result: "i32" },
} as const;
let libc: Deno.DynamicLibrary<typeof SYMBOLS>;

/** Commands run as the same user, and could otherwise open the runner's pipes and memory through /proc. */
export function shield(): void {
  libc = Deno.dlopen("libc.so.6", SYMBOLS);
  if (libc.symbols.prctl(PR_SET_DUMPABLE, 0n) !== 0) throw new Error("Cannot shield the runner");
  // Left alone, the first opens a debugger, and handlers that libraries install let the others through.
  for (const signal of ["SIGUSR1", "SIGINT", "SIGTERM", "SIGHUP"] as const) Deno.addSignalListener(signal, () => {});
}

export function kill(pid: number): void {
  try {
    Deno.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

/** Ends every process that belongs to no running command. */
export async function endStrays(running: Map<number, number>): Promise<void> {
  const belongs = ({ pid, leader }: Process): boolean =>
    [...running].some(([id, first]) => leader === first || read(`/proc/${pid}/environ`).includes(`${MARK}=${id}\0`));
  for (;;) {
    // With nothing to spare, one call reaches even what forks faster than a list can be read.
    if (running.size === 0) kill(-1);
    const strays = list().filter((process) => !process.dead && !belongs(process));
    if (strays.length === 0) return reapOrphans(running);
    for (const { pid } of strays) kill(pid);
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
}

/** Dead orphans count against the cap on processes until they are collected. */
export function reapOrphans(running: Map<number, number>): void {
  const awaited = new Set(running.values());
  for (const { pid, dead } of list()) if (dead && !awaited.has(pid)) libc.symbols.waitpid(pid, null, WNOHANG);
}

/** How often the container has hit its caps, under either version of control groups. */
export function countBreaches(): { memory: number; processes: number } {
  const count = (key: string, ...files: string[]): number =>
    Number(
      new RegExp(`^${key} (\\d+)`, "m").exec(files.map((file) => read(`/sys/fs/cgroup/${file}`)).join(""))?.[1] ?? 0,
    );
  return {
    memory: count("oom_kill", "memory.events", "memory/memory.oom_control"),
    processes: count("max", "pids.events", "pids/pids.events"),
  };
}

interface Process {
  pid: number;
  /** The process that it shares a session with. */
  leader: number;
  dead: boolean;
}

function list(): Process[] {
  return [...Deno.readDirSync("/proc")].map(({ name }) => Number(name)).filter((pid) => pid > 1).map((pid) => {
    const stat = read(`/proc/${pid}/stat`);
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, leader, threads] = [fields[0], Number(fields[3]), Number(fields[17])];
    return { pid, leader, dead: !stat || (state === "Z" && threads <= 1) };
  });
}

function read(path: string): string {
  try {
    return Deno.readTextFileSync(path);
  } catch {
    return "";
  }
}
