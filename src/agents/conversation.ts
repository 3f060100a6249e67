/** One conversation with an approved agent, from the opening of its sandbox to its teardown. */
import { InputError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { CONVERSATION } from "../protocol/agent.ts";
import type { AgentLine, AgentMessage } from "../protocol/agent_lines.ts";
import type { EventOf } from "../protocol/events.ts";
import { JOURNALED_CHARS } from "../run/gate/earlier_calls.ts";
import { asRestrictions, lockedPaths } from "../run/gate/writing.ts";
import type { Run } from "../run/run.ts";
import { sandboxSettingsOf } from "../run/sandbox.ts";
import type { ToolContext } from "../tools/tool.ts";
import { backendFor, unenforcedLimits } from "./backend.ts";
import { openAgentSandbox, PATHS, programFor } from "./confine.ts";
import { Gateway } from "./gateway/gateway.ts";
import { providersOf } from "./gateway/providers.ts";
import { networkFor } from "./network.ts";
import { AgentProcess } from "./process.ts";
import { AgentStore, type ApprovedAgent } from "./store.ts";

const LOCK_POLL_MS = 100;
const MAX_WARNINGS = 20;

/** Whoever talks to the agent: a person, a program or a plan. */
export interface Caller {
  /** Returns nothing at the end, or once `signal` aborts. */
  next(signal: AbortSignal): Promise<AgentMessage | undefined>;
  /** The line has been redacted. */
  hear(line: AgentLine): void;
}

export async function converse(agent: ApprovedAgent, caller: Caller, context: ToolContext<Run>): Promise<void> {
  const { id, manifest, approval } = agent;
  const { run, call, signal } = context;
  const { settings: { env: hostEnv }, clock, redactor } = run.service;
  const onProgress = (text: string): void => void run.notice(text, call.node);
  const backend = await backendFor(manifest, { settings: sandboxSettingsOf(run), hostEnv, onProgress }, signal);
  const unenforced = unenforcedLimits(manifest, backend).find((limit) => !approval.unenforced.includes(limit));
  if (unenforced) {
    throw new InputError(
      `${id} was approved with a limit on ${unenforced}, which ${backend.settings.backend} cannot enforce. ` +
        `Use Docker, or approve it again: agentcore agent run ${id} --sandbox ${backend.settings.backend}`,
    );
  }

  await using resources = new AsyncDisposableStack();
  const store = new AgentStore(context.settings.home);
  resources.use(store.lock(id) ?? await waitForLock(store, id, context));
  if (store.approvalOf(id).origin.digest !== agent.origin.digest) {
    throw new InputError(`Another version of ${id} has been approved meanwhile. Run this again.`);
  }
  store.removeOldCode(agent);
  const sandbox = await openAgentSandbox(agent, backend, context, resources);
  sandbox.restrict("undo", asRestrictions(await lockedPaths(run), context.workspace.root));
  const journal = resources.use(journalOf(context));
  const callsModels = providersOf(manifest, context.settings).size > 0;
  const gateway = callsModels ? resources.use(new Gateway(manifest, context, journal.warn)) : undefined;
  const egress = networkFor(agent, gateway?.port, run, journal.warn);
  const env = { AGENT_STATE_DIR: PATHS.state, ...gateway?.env };

  const process = new AgentProcess({
    id,
    limits: manifest.runtime.resources,
    memoryMb: backend.settings.memory_mb,
    clock,
    signal: AbortSignal.any([signal, ...gateway ? [gateway.outOfBudget] : []]),
    exec: (pipes) => sandbox.exec(programFor(manifest.entry), { ...pipes, timeoutMs: Infinity, env, egress }),
    onLine(line) {
      if (line.type === "response") journal.record(line.type, line.content);
      if (line.type === "activity") journal.record(line.type, `${line.tool}: ${line.description}`);
      if (line.type === "error") journal.record(line.type, line.error);
      caller.hear(redactor.value(line));
    },
    onStray: journal.warn,
    onStderr: context.stderr,
  });
  await process.ready();
  const listen = (): Promise<AgentMessage | undefined> => caller.next(process.ended);
  // Only a conversation waits for a person between its messages.
  const next = call.tool === CONVERSATION ? () => run.spans.whileIdle(listen) : listen;
  for (let message; !process.ended.aborted && (message = await next());) {
    await journal.record("message", message.content);
    await process.ask(message);
  }
  await process.stop();
}

async function waitForLock(store: AgentStore, id: string, context: ToolContext<Run>): Promise<Disposable> {
  const { run, call, signal } = context;
  await run.notice(`Waiting for ${id}, which is in another conversation.`, call.node);
  while (true) {
    await run.service.clock.sleep(LOCK_POLL_MS, signal);
    const held = store.lock(id);
    if (held) return held;
  }
}

interface AgentJournal extends AsyncDisposable {
  record(kind: EventOf<"agent.spoke">["kind"], text: string): Promise<void>;
  warn(text: string): void;
}

/** Writes to the journal in order, for callbacks that cannot wait. Disposing of it waits for the last write. */
function journalOf({ run, call: { node } }: ToolContext<Run>): AgentJournal {
  const warnings = new Set<string>();
  let stored = Promise.resolve();
  function store(event: EventOf<"agent.spoke" | "notice">): Promise<void> {
    stored = stored.then(() => run.steps.append(event));
    stored.catch(() => {});
    return stored;
  }
  return {
    record: (kind, text) => store({ type: "agent.spoke", node, kind, text: excerpt(text, JOURNALED_CHARS) }),
    warn(text) {
      if (warnings.has(text) || warnings.size >= MAX_WARNINGS) return;
      warnings.add(text);
      store({ type: "notice", text, node });
    },
    [Symbol.asyncDispose]: () => stored,
  };
}
