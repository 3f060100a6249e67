/**
 * A sub-agent is a child run, driven inside its parent's call. The parent holds the workspace and takes the snapshots,
 * shows the child's cards as its own, and pays.
 */
import { BudgetError, DeniedError, ToolError } from "../base/errors.ts";
import { excerpt, oneLine } from "../base/text.ts";
import { profilesOf } from "../config/profiles.ts";
import { drive } from "../lifecycle/drive.ts";
import type { Entry } from "../protocol/events.ts";
import { REVISION } from "../protocol/revision.ts";
import { isCautionApproval, keys } from "../protocol/keys.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import { ask } from "../run/approvals.ts";
import { budgetOf } from "../run/budget.ts";
import type { Run } from "../run/run.ts";
import { hasReadUntrusted } from "../run/untrusted.ts";
import { newId } from "../store/runs.ts";
import type { Call } from "../tools/tool.ts";
import type { Delegation } from "./delegation.ts";

const USUAL_SHARE = 0.5;

interface ChildReport {
  /** With an error, the partial result. */
  answer: string;
  untrusted: boolean;
  error?: string;
}

/** The runs above this one, its parent first. */
export function ancestorsOf({ task }: Run): { run: string; node?: string }[] {
  return task.kind === "child" ? task.ancestors : [];
}

export async function runChild(parent: Run, call: Call, delegation: Delegation): Promise<ChildReport> {
  const { service } = parent;
  const { runs } = service.store;
  const key = `delegate/${parent.view.id}/${call.key}`;
  const { allow, allowHost, sandbox } = parent.options;
  const work = (id: string, from?: RunView["status"]): Promise<RunView> =>
    drive(service, id, {
      attended: false,
      signal: parent.signal,
      parent,
      onOutput: (output) => parent.control.onOutput?.({ ...output, node: call.node }),
    }, from && { type: "run.resumed", from, allow, allowHost, sandbox });
  async function resume({ id, status }: RunView): Promise<RunView> {
    if (!runs.acquire(id)) throw new ToolError(`Another process holds the sub-agent's run ${id}.`);
    return await work(id, status);
  }

  const earlier = runs.withKey(key);
  let child = earlier ? runs.view(earlier) : await work(await createChild(parent, call, delegation, key));
  if (earlier && ["interrupted", "cancelled", "budget"].includes(child.status)) child = await resume(child);
  while (child.status === "waiting") {
    await passCardsOn(parent, call, child);
    child = await resume(child);
  }
  await parent.steps.sync();
  return reportOf(child, await service.store.journal.read(child.id));
}

async function createChild(
  parent: Run,
  call: Call,
  delegation: Delegation,
  key: string,
): Promise<string> {
  const { user, limits } = parent.view;
  await parent.steps.sync();
  const request = requestOfChild(parent, call, delegation);
  const id = newId();
  await parent.notice(`Sub-agent ${id} begins: ${oneLine(delegation.task, 120)}`, call.node);
  return parent.service.store.runs.create(id, [{
    event: { type: "run.started", user, request, limits, revision: REVISION, family: id },
  }], {
    key,
  });
}

function requestOfChild(parent: Run, call: Call, { task, role, tools, share = USUAL_SHARE }: Delegation): RunRequest {
  const { view, service: { settings, tools: known } } = parent;
  const ancestors = [{ run: view.id, node: call.node }, ...ancestorsOf(parent)];
  if (ancestors.length > settings.max_delegation_depth) {
    throw new DeniedError(
      `Sub-agents go only ${settings.max_delegation_depth} deep (max_delegation_depth). Do it yourself.`,
    );
  }
  const { grant } = parent.planned;
  // What lasts needs a card once untrusted text has been read, and a child does not know what its parent read.
  const own = grant.tools.filter((name) => (call.allowed?.includes(name) ?? true) && !known.get(name)?.lasting);
  const foreign = tools?.find((name) => !own.includes(name));
  if (foreign) throw new DeniedError(`A sub-agent cannot be given ${foreign}. It can have: ${own.join(", ")}.`);

  const profile = role !== undefined && profilesOf(settings).has(role) ? role : undefined;
  const prompt = role === undefined || profile ? task : `Your role: ${role}\n\n${task}`;
  const node = {
    id: "task",
    prompt,
    profile,
    tools,
    needs: [],
    checks: [],
    risk: call.highRisk ? "high" as const : undefined,
  };
  const { model, baseUrl, mock, aids, allow, allowHost, sandbox } = parent.options;
  return {
    ...{ model, baseUrl, mock, aids, allow, allowHost, sandbox },
    files: parent.task.files.length > 0 ? parent.task.files : undefined,
    delegated: { ancestors },
    // It gets no `web`, which would open any URL that the parent's model wrote into the task.
    plan: { goal: oneLine(task, 200), network: grant.hosts, git: grant.git ? "write" : undefined, nodes: [node] },
    ceiling: { tools: tools ?? own, hosts: grant.hosts, web: false, write: grant.write, git: grant.git },
    cwd: view.workspace,
    workspace: view.workspace,
    project: view.project,
    localOnly: parent.isLocalOnly(),
    budget: Math.max(0, budgetOf(parent) - view.costUsd) * share,
    timeout: parent.options.timeout,
    yes: true,
    audit: false,
  };
}

/** Throws `Waiting` until the parent's copy of each card has its answer. */
async function passCardsOn(parent: Run, call: Call, child: RunView): Promise<void> {
  for (const { id, node, card } of child.approvals.values()) {
    const flag = card.kind === "high-risk" && !isCautionApproval(id) && parent.options.allow?.includes(card.tool) &&
      `--allow ${card.tool}`;
    const copy = { id: keys.childApproval(call.key, id), node: call.node, card };
    const { decision, args, text, by } = await ask(parent.steps, copy, flag || undefined);
    const answer = { type: "approval.answered", id, node, kind: card.kind, decision, args, text, by } as const;
    await parent.service.store.journal.append(child.id, answer, { key: keys.answer(id) });
  }
}

function reportOf({ id, status, stop }: RunView, entries: Entry[]): ChildReport {
  const untrusted = hasReadUntrusted(entries);
  const lastOutput = entries.findLast((entry) => entry.type === "tool.finished")?.output ?? "";
  const { answer = lastOutput, error = "", budgetOf: payer } = stop ?? {};
  if (status === "done") return { answer, untrusted };
  const spentItsShare = payer === id;
  if (status === "budget" && !spentItsShare) throw new BudgetError(error, payer);
  const reason = spentItsShare ? "It has used up its share of the budget." : error;
  return { answer: excerpt(answer, 2000), untrusted, error: `Sub-agent ${id} did not finish. ${reason}` };
}
