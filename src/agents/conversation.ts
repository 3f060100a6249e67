/** One conversation with an approved agent, from the opening of its sandbox to its teardown. */
import type { AgentLine, AgentMessage } from "../protocol/agent_lines.ts";
import { InputError } from "../protocol/errors.ts";
import type { AgentHost } from "../tools/agent_host.ts";
import type { ToolContext } from "../tools/tool.ts";
import { backendFor, unkeptLimits } from "./backend.ts";
import { confineAgent, PATHS, programFor } from "./confine.ts";
import { openGateway } from "./gateway/gateway.ts";
import { networkFor } from "./network.ts";
import { AgentProcess } from "./process.ts";
import { type Agent, AgentStore } from "./store.ts";

const LOCK_POLL_MS = 100;
const MAX_WARNINGS = 20;

/** Whoever talks to the agent: a person, a program or a plan. */
export interface Caller {
  /** Returns nothing at the end, or once `signal` aborts. */
  next(signal: AbortSignal): Promise<AgentMessage | undefined>;
  /** The line has been redacted. */
  hear(line: AgentLine): void;
}

export async function converse(agent: Agent, caller: Caller, context: ToolContext): Promise<void> {
  const { id, manifest, approval } = agent;
  const { settings, signal } = context;
  const host = await context.host.agents();
  const onProgress = (text: string): void => void host.notice(text);
  const backend = await backendFor(manifest, { settings: host.sandbox, hostEnv: settings.env, onProgress }, signal);
  const unkept = unkeptLimits(manifest, backend).find((limit) => !approval.unenforced.includes(limit));
  if (unkept) {
    throw new InputError(
      `${id} was approved with a limit on ${unkept}, which ${backend.settings.backend} cannot enforce. ` +
        `Use Docker, or approve it again: agentcore agent run ${id} --sandbox ${backend.settings.backend}`,
    );
  }

  await using open = new AsyncDisposableStack();
  open.use(await lock(agent, host, context));
  const sandbox = open.adopt(await confineAgent(agent, backend, host, context), (sandbox) => sandbox.close());
  const journal = open.use(journalOf(host));
  const gateway = open.use(openGateway(manifest, { host, settings, warn: journal.warn }));
  const egress = await networkFor(agent, gateway?.port, { host, settings, warn: journal.warn });
  const env = { AGENT_STATE_DIR: PATHS.state, ...gateway?.env };

  const process = new AgentProcess({
    id,
    limits: manifest.runtime.resources,
    memoryMb: backend.settings.memory_mb,
    clock: host.clock,
    signal: AbortSignal.any([signal, ...gateway ? [gateway.outOfBudget] : []]),
    exec: (pipes) => sandbox.exec(programFor(manifest.entry), { ...pipes, timeoutMs: Infinity, env, egress }),
    onLine(line) {
      journal.record(line);
      caller.hear(host.redactor.value(line));
    },
    onStray: journal.warn,
    onStderr: context.stderr,
  });
  await process.ready();
  for (let message; !process.ended.aborted && (message = await caller.next(process.ended));) {
    await host.record("message", message.content);
    await process.ask(message);
  }
  await process.stop();
}

async function lock(agent: Agent, host: AgentHost, { settings, signal }: ToolContext): Promise<Disposable> {
  const store = new AgentStore(settings.home);
  let held = store.lock(agent.id);
  if (!held) await host.notice(`Waiting for ${agent.id}, which is in another conversation.`);
  while (!held) {
    await host.clock.sleep(LOCK_POLL_MS, signal);
    held = store.lock(agent.id);
  }
  using cleanUp = new DisposableStack();
  cleanUp.use(held);
  if (store.approvalOf(agent.id).origin.digest !== agent.origin.digest) {
    throw new InputError(`Another version of ${agent.id} has been approved meanwhile. Run this again.`);
  }
  store.removeOldCode(agent);
  return cleanUp.move();
}

/** Takes entries from callbacks that cannot wait, and has stored them all once it is disposed of. */
function journalOf(host: AgentHost): { record(line: AgentLine): void; warn(text: string): void } & AsyncDisposable {
  const warnings = new Set<string>();
  let stored = Promise.resolve();
  const store = (write: () => Promise<void>): void => void (stored = stored.then(write)).catch(() => {});
  return {
    record(line) {
      if (line.type === "response") store(() => host.record(line.type, line.content));
      if (line.type === "activity") store(() => host.record(line.type, `${line.tool}: ${line.description}`));
      if (line.type === "error") store(() => host.record(line.type, line.error));
    },
    warn(text) {
      if (warnings.has(text) || warnings.size >= MAX_WARNINGS) return;
      warnings.add(text);
      store(() => host.notice(text));
    },
    [Symbol.asyncDispose]: () => stored,
  };
}
