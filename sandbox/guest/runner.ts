/**
 * The runner: a small program that starts the commands that arrive on its stdin, and reports on its stdout. It imports
 * nothing from outside this folder, so that it starts quickly and stays small.
 */
import * as processes from "./processes.ts";
import { listenAsProxy, routeConnection, splice } from "./proxy_port.ts";
import { type ByteStreams, CHUNK_BYTES, Link, messages, type RunnerMessage, sender, type SendMessage } from "./wire.ts";

/** How long output may still arrive after the exit, if a process outside the command holds its pipe. */
const DRAIN_MS = 500;

const running: processes.RunningCommands = new Map();
const links = new Map<number, Link>();
let lastLink = 0;
let send: SendMessage;

/** Runs until stdin ends, which it does however agentcore ends. All commands end with the runner. */
export async function serveCommands(): Promise<never> {
  processes.setUp(running);
  send = sender(Deno.stdout.writable);
  const mounts = processes.listMounts();
  const shell = await Deno.stat("/bin/bash").then(() => "/bin/bash", () => "/bin/sh");
  // Deno loads these when they are first named, which the first command need not wait for.
  void [Deno.Command, Deno.listen];
  send({ type: "ready", path: Deno.env.get("PATH") ?? "", shell });
  try {
    for await (const message of messages(Deno.stdin.readable)) {
      if (message.type === "run" && hasLostMount(mounts, message.mounts)) send({ type: "stale", id: message.id });
      else if (message.type === "run") run(message).catch((error) => refuse(message.id, error));
      else if (message.type === "kill" && running.has(message.id)) processes.killCommand(running.get(message.id)!);
      else if ("link" in message && message.type !== "connect") links.get(message.link)?.receive(message);
    }
  } finally {
    running.forEach(processes.killCommand);
  }
  Deno.exit(0);
}

/**
 * A file loses its read-only mount when the user replaces it, as git does with its config. Docker Desktop is reported to
 * drop a nested mount by itself, which may happen before the runner has started.
 */
function hasLostMount(atStart: string, expected: string[] = []): boolean {
  const now = processes.listMounts();
  const escaped = (path: string): string =>
    path.replace(/[ \t\n\\]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return now !== atStart || expected.some((path) => !now.includes(` ${escaped(path)} r`));
}

async function run({ id, argv, cwd, env, proxy, stdin }: RunnerMessage & { type: "run" }): Promise<void> {
  using port = proxy ? listenAsProxy((client, own) => routeConnection(client, own, forward.bind(null, id))) : undefined;
  const before = processes.countBreaches();
  const child = processes.spawnCommand(id, argv, {
    cwd,
    env: { ...env, ...port?.env },
    stdin: stdin ? "piped" : "null",
    stdout: "piped",
    stderr: "piped",
  }, running);
  let lastSent = send({ type: "started", id, pid: child.pid });
  if (stdin) openLink(stdin).readable.pipeTo(child.stdin).catch(() => {});

  const readers = {
    stdout: child.stdout.getReader({ mode: "byob" }),
    stderr: child.stderr.getReader({ mode: "byob" }),
  };
  const output = Promise.all((["stdout", "stderr"] as const).map(async (type) => {
    // The buffer is used again, or a flood of output would leave tens of megabytes for the garbage collector.
    const next = (buffer: ArrayBuffer) => readers[type].read(new Uint8Array(buffer));
    for (let read = await next(new ArrayBuffer(CHUNK_BYTES)); !read.done; read = await next(read.value.buffer)) {
      lastSent = send({ type, id, data: read.value.toBase64() });
      // After the exit the rest is read at once, so that none of it is lost if agentcore is slow to take it.
      if (running.has(id)) await lastSent;
    }
  }));
  const { code } = await child.status;
  running.delete(id);
  if (stdin) dropLink(stdin);
  await Promise.all([processes.endLeftovers(child.pid, running), lastSent]);
  const drain = setTimeout(() => Object.values(readers).forEach((reader) => reader.cancel()), DRAIN_MS);
  await output.finally(() => clearTimeout(drain));

  const after = code === 0 ? before : processes.countBreaches();
  const limit = (["memory", "processes"] as const).find((name) => after[name] > before[name]);
  send({ type: "exit", id, code, limit });
}

async function forward(id: number, client: ByteStreams): Promise<void> {
  const link = ++lastLink;
  send({ type: "connect", id, link });
  await splice(client, openLink(link));
  dropLink(link);
}

function openLink(link: number): Link {
  return links.set(link, new Link(link, send)).get(link)!;
}

function dropLink(link: number): void {
  links.get(link)?.receive({ type: "drop", link });
  links.delete(link);
  send({ type: "drop", link });
}

function refuse(id: number, error: unknown): void {
  send({ type: "stderr", id, data: new TextEncoder().encode(`${error}\n`).toBase64() });
  send({ type: "exit", id, code: 127 });
}
