/**
 * How the runner tracks and ends processes. Under bubblewrap and Docker it is the first process of its namespace, and
 * every other process there is a command's. Under Seatbelt it is an ordinary process, and has only process groups.
 */

/** The first process of each running command, by the command's id. */
export type RunningCommands = Map<number, number>;

const PR_SET_DUMPABLE = 4;
const RLIMIT_LOCKS = 10;
const WNOHANG = 1;
const FIOCLEX = Deno.build.os === "darwin" ? 0x20006601n : 0x5451n;
const REAP_EVERY_MS = 100;
const POSIX = {
  ioctl: { parameters: ["i32", "usize"], result: "i32" },
  waitpid: { parameters: ["i32", "pointer", "i32"], result: "i32" },
  getrlimit: { parameters: ["i32", "buffer"], result: "i32" },
  setrlimit: { parameters: ["i32", "buffer"], result: "i32" },
  prctl: { parameters: ["i32", "usize"], result: "i32", optional: true },
} as const;
let libc: Deno.DynamicLibrary<typeof POSIX>["symbols"];

export const ownsNamespace = (): boolean => Deno.pid === 1;

/** Protects the runner from its commands, and starts to collect their orphans. */
export function setUp(running: RunningCommands): void {
  libc = Deno.dlopen(Deno.build.os === "darwin" ? "/usr/lib/libSystem.B.dylib" : "libc.so.6", POSIX).symbols;
  // A descriptor that agentcore inherited from the user's shell would lead outside, so all are closed on exec.
  for (const { name } of Deno.readDirSync("/dev/fd")) if (Number(name) > 2) libc.ioctl(Number(name), FIOCLEX);
  if (!ownsNamespace()) return;

  // Commands run as the same user, and could otherwise open the runner's pipes and memory through /proc.
  if (libc.prctl?.(PR_SET_DUMPABLE, 0n) !== 0) throw new Error("Cannot protect the runner from its commands");
  // The kernel spares a first process from signals that it does not handle. Deno has handlers for these.
  for (const signal of ["SIGUSR1", "SIGINT", "SIGTERM", "SIGHUP"] as const) Deno.addSignalListener(signal, () => {});
  setInterval(() => running.size > 0 && reapOrphans(listProcesses(), running), REAP_EVERY_MS);
}

/** Starts a command's first process, and adds it to `running`. */
export function spawnCommand(
  id: number,
  [program, ...args]: string[],
  options: Deno.CommandOptions,
  running: RunningCommands,
): Deno.ChildProcess {
  if (ownsNamespace()) markNextProcesses(id);
  // A session of its own keeps a command's `kill 0` from other commands, but Deno takes milliseconds to make one.
  // So a command that starts alone joins the session of a runner that no signal can stop.
  const detached = !ownsNamespace() || running.size > 0;
  const child = new Deno.Command(program!, { ...options, args, detached, clearEnv: true }).spawn();
  running.set(id, child.pid);
  return child;
}

/** The first process may not lead a group. In a namespace, `endLeftovers` then ends the rest. */
export function killCommand(firstPid: number): void {
  kill(firstPid);
  kill(-firstPid);
}

/**
 * Marks the processes that are started next as those of command `id`. The mark is the soft limit on file locks, which
 * Linux no longer enforces. Unlike a process group or a variable, it survives `setsid`, a double fork and `env -i`.
 */
function markNextProcesses(id: number): void {
  const limits = new BigUint64Array(2);
  if (libc.getrlimit(RLIMIT_LOCKS, limits) === 0) libc.setrlimit(RLIMIT_LOCKS, limits.with(0, BigInt(id)));
}

/** The id of the command that a process is marked with. */
export function markOf(pid: number): number {
  return Number(/^Max file locks +(\d+)/m.exec(read(`/proc/${pid}/limits`))?.[1]);
}

export function kill(pid: number): void {
  try {
    Deno.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

/** Ends all that is left of a command whose first process has exited. */
export async function endLeftovers(firstPid: number, running: RunningCommands): Promise<void> {
  if (!ownsNamespace()) return kill(-firstPid);
  while (running.size === 0 ? killAll() : killStrays(running)) await new Promise((resolve) => setTimeout(resolve, 1));
}

/** Returns whether any process is left. One call to `kill` reaches even those that fork faster than /proc can be read. */
function killAll(): boolean {
  let reaped: number;
  do reaped = libc.waitpid(-1, null, WNOHANG); while (reaped > 0);
  if (reaped === 0) kill(-1);
  return reaped === 0;
}

/** Kills the processes that belong to no running command, and returns whether there were any. */
function killStrays(running: RunningCommands): boolean {
  const [processes, firsts] = [listProcesses(), new Set(running.values())];
  const sessions = new Set(processes.filter(({ pid }) => firsts.has(pid)).map(({ session }) => session));
  const strays = processes.filter(({ pid, session, dead }) =>
    !dead && !sessions.has(session) && !running.has(markOf(pid))
  );
  for (const { pid } of strays) kill(pid);
  reapOrphans(processes, running);
  return strays.length > 0;
}

/** Dead orphans count against the cap on processes until they are collected. */
function reapOrphans(processes: ProcessState[], running: RunningCommands): void {
  const awaited = new Set(running.values());
  for (const { pid, dead } of processes) if (dead && !awaited.has(pid)) libc.waitpid(pid, null, WNOHANG);
}

export const listMounts = (): string => ownsNamespace() ? Deno.readTextFileSync("/proc/self/mountinfo") : "";

/** The files for processes come first, since those for memory also have a line that starts with "max". */
const BREACH_FILES = ["pids.events", "pids/pids.events", "memory.events", "memory/memory.oom_control"];
let breachFiles: string[] | undefined;

/** How often a container has hit its caps, under either version of control groups. */
export function countBreaches(): { memory: number; processes: number } {
  // A file that is missing costs an exception, and this runs before every command.
  breachFiles ??= BREACH_FILES.map((name) => `/sys/fs/cgroup/${name}`).filter(read);
  const text = breachFiles.map(read).join("");
  const count = (pattern: RegExp): number => Number(pattern.exec(text)?.[1] ?? 0);
  return { memory: count(/^oom_kill (\d+)/m), processes: count(/^max (\d+)/m) };
}

interface ProcessState {
  pid: number;
  session: number;
  dead: boolean;
}

function listProcesses(): ProcessState[] {
  return [...Deno.readDirSync("/proc")].map(({ name }) => Number(name)).filter((pid) => pid > 1).map((pid) => {
    const stat = read(`/proc/${pid}/stat`);
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, session, threads] = [fields[0], Number(fields[3]), Number(fields[17])];
    return { pid, session, dead: !stat || (state === "Z" && threads <= 1) };
  });
}

function read(path: string): string {
  try {
    return Deno.readTextFileSync(path);
  } catch {
    return "";
  }
}
