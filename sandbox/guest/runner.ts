/**
 * The first process of the container. It runs the commands that arrive on stdin, and exits when stdin ends, which takes
 * the container with it however agentcore died. No command can signal a first process to stop.
 */
import { existsSync } from "node:fs";
import { countBreaches, endStrays, kill, MARK, reapOrphans, shield } from "./processes.ts";
import { decode, encode, Link, type Message, messages, sender, streamsOf } from "./wire.ts";

/** How long output may still arrive after the exit, if something that got away holds the pipe. */
const DRAIN_MS = 500;

const send = sender(Deno.stdout.writable);
/** The process of each running command, by the command's id. */
const running = new Map<number, number>();
const inputs = new Map<number, WritableStreamDefaultWriter<Uint8Array>>();
const links = new Map<number, Link>();
let lastLink = 0;

async function run({ id, argv, cwd, env, relay, fed }: Message & { type: "run" }): Promise<void> {
  const socket = `/run/agentcore/${crypto.randomUUID()}`;
  using listener = relay ? Deno.listen({ transport: "unix", path: socket }) : undefined;
  if (listener) accept(id, listener).catch(() => {});
  const [program, ...args] = relay ? ["perl", ...relay, socket, ...argv] : argv;
  const before = countBreaches();
  const child = new Deno.Command(program!, {
    args,
    cwd,
    env: { ...env, [MARK]: String(id) },
    clearEnv: true,
    detached: true,
    stdin: fed ? "piped" : "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  running.set(id, child.pid);
  if (fed) inputs.set(id, child.stdin.getWriter());

  const readers = { stdout: child.stdout.getReader(), stderr: child.stderr.getReader() };
  const output = Promise.all((["stdout", "stderr"] as const).map(async (type) => {
    for (let read = await readers[type].read(); !read.done; read = await readers[type].read()) {
      await send({ type, id, data: encode(read.value) });
    }
  }));
  const { code } = await child.status;
  running.delete(id);
  inputs.delete(id);
  await endStrays(running);
  const drain = setTimeout(() => Object.values(readers).forEach((reader) => reader.cancel()), DRAIN_MS);
  await output.finally(() => clearTimeout(drain));

  const after = countBreaches();
  const limit = (["memory", "processes"] as const).find((name) => code !== 0 && after[name] > before[name]);
  await send({ type: "exit", id, code, limit });
}

function feed({ id, data }: Message & { type: "stdin" }): void {
  const input = inputs.get(id);
  (data === undefined ? input?.close() : input?.write(decode(data)))?.catch(() => {});
}

async function accept(id: number, listener: Deno.Listener): Promise<void> {
  for await (const connection of listener) {
    const number = ++lastLink;
    send({ type: "connect", id, link: number });
    const link = new Link(number, send);
    links.set(number, link);
    const { readable, writable } = streamsOf(connection);
    Promise.allSettled([readable.pipeTo(link.writable), link.readable.pipeTo(writable)]).then(() => {
      links.delete(number);
      send({ type: "drop", link: number });
      connection.close();
    });
  }
}

async function refuse(id: number, error: unknown): Promise<void> {
  await send({ type: "stderr", id, data: encode(new TextEncoder().encode(`${error}\n`)) });
  await send({ type: "exit", id, code: 127 });
}

if (import.meta.main) {
  shield();
  setInterval(() => reapOrphans(running), 200);
  await send({
    type: "ready",
    path: Deno.env.get("PATH") ?? "",
    shell: existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh",
  });
  for await (const message of messages(Deno.stdin.readable)) {
    if (message.type === "run") run(message).catch((error) => refuse(message.id, error));
    else if (message.type === "stdin") feed(message);
    else if (message.type === "kill" && running.has(message.id)) kill(-running.get(message.id)!);
    else if ("link" in message && message.type !== "connect") links.get(message.link)?.receive(message);
  }
  Deno.exit(0);
}
