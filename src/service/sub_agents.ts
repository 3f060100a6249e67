/**
 * A sub-agent is a child run, driven inside its parent's call. The parent holds the workspace and takes the snapshots,
 * shows the child's cards as its own, and pays.
 */
import { profilesOf } from "../config/profiles.ts";
import type { Run } from "../pipeline/run.ts";
import { answerKey } from "../protocol/approval.ts";
import { BudgetError, DeniedError, ToolError } from "../protocol/errors.ts";
import type { Entry } from "../protocol/events.ts";
import type { Grant } from "../protocol/grant.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import { excerpt, oneLine } from "../protocol/text.ts";
import { ask } from "../store/approvals.ts";
import { newId } from "../store/runs.ts";
import type { Assignment, Report } from "../tools/delegate.ts";
import { type Call, isTainted } from "../tools/gate.ts";
import { drive } from "./drive.ts";
import type { Service } from "./service.ts";

const USUAL_SHARE = 0.5;

export async function runSubAgent(service: Service, parent: Run, call: Call, assignment: Assignment): Promise<Report> {
  const { runs } = service.store;
  const key = `delegate/${parent.view.id}/${call.key}`;
  const { allow, allowHost, sandbox } = parent.view.request;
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
  let child = earlier ? runs.view(earlier) : await work(await createChild(service, parent, call, assignment, key));
  if (earlier && ["interrupted", "cancelled", "budget"].includes(child.status)) child = await resume(child);
  while (child.status === "waiting") {
    await passCardsOn(service, parent, call, child);
    child = await resume(child);
  }
  await parent.steps.sync();
  return reportOf(child, await service.store.journal.read(child.id));
}

async function createChild(
  service: Service,
  parent: Run,
  call: Call,
  assignment: Assignment,
  key: string,
): Promise<string> {
  const { user, limits } = parent.view;
  await parent.steps.sync();
  const request = requestOfChild(parent, call, assignment);
  const id = newId();
  await parent.notice(`Sub-agent ${id} begins: ${oneLine(assignment.task, 120)}`, call.node);
  return service.store.runs.create(id, [{ event: { type: "run.started", user, request, limits, family: id } }], {
    key,
  });
}

function requestOfChild(parent: Run, call: Call, { task, role, tools, share = USUAL_SHARE }: Assignment): RunRequest {
  const { view, core: { settings, tools: known } } = parent;
  const ancestors = [{ run: view.id, node: call.node }, ...view.request.delegated?.ancestors ?? []];
  if (ancestors.length > settings.max_delegation_depth) {
    throw new DeniedError(
      `Sub-agents go only ${settings.max_delegation_depth} deep (max_delegation_depth). Do it yourself.`,
    );
  }
  const grant = view.planned?.grant as Grant;
  // What lasts needs a card once a stranger's text has been read, and a child does not know what its parent read.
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
  const { model, baseUrl, mock, aids, files } = parent.steps.started.request;
  const { allow, allowHost, sandbox } = view.request;
  return {
    ...{ model, baseUrl, mock, aids, files, allow, allowHost, sandbox },
    delegated: { ancestors },
    // It gets no `web`, which would open any URL that the parent's model wrote into the task.
    plan: { goal: oneLine(task, 200), network: grant.hosts, git: grant.git ? "write" : undefined, nodes: [node] },
    ceiling: { tools: tools ?? own, hosts: grant.hosts, web: false, write: grant.write, git: grant.git },
    cwd: view.workspace,
    workspace: view.workspace,
    project: view.project,
    localOnly: parent.isLocalOnly(),
    budget: Math.max(0, parent.budgetUsd() - view.costUsd) * share,
    timeout: call.timeoutMs / 1000,
    yes: true,
    audit: false,
  };
}

/** Throws `Waiting` until the parent's copy of each card has its answer. */
async function passCardsOn({ store }: Service, parent: Run, call: Call, child: RunView): Promise<void> {
  for (const { id, node, card } of child.approvals.values()) {
    const flag = card.kind === "high-risk" && parent.view.request.allow?.includes(card.tool) && `--allow ${card.tool}`;
    const copy = { id: `${call.key}/child/${id}`, node: call.node, card };
    const { decision, args, by } = await ask(parent.steps, copy, flag || undefined);
    const answer = { type: "approval.answered", id, node, kind: card.kind, decision, args, by } as const;
    await store.journal.append(child.id, answer, { key: answerKey(id) });
  }
}

function reportOf({ id, status, stop }: RunView, entries: Entry[]): Report {
  const untrusted = isTainted({ entries });
  const lastOutput = entries.findLast((entry) => entry.type === "tool.finished")?.output ?? "";
  const { answer = lastOutput, error = "", budgetOf } = stop ?? {};
  if (status === "done") return { answer, untrusted };
  const spentItsShare = budgetOf === id;
  if (status === "budget" && !spentItsShare) throw new BudgetError(error, budgetOf);
  const reason = spentItsShare ? "It has used up its share of the budget." : error;
  return { answer: excerpt(answer, 2000), untrusted, error: `Sub-agent ${id} did not finish. ${reason}` };
}
