/** The second stage: every kind of task becomes a plan with a grant, for the user to approve. */
import { answerKey, planApprovalId } from "../../protocol/approval.ts";
import { InputError } from "../../protocol/errors.ts";
import type { Grant } from "../../protocol/grant.ts";
import { isToolNode, type Origin, type Plan, type PlanNode } from "../../protocol/plan.ts";
import { oneLine } from "../../protocol/text.ts";
import { ask } from "../../store/approvals.ts";
import { modelIfUp, requireModel, wantsAuditor } from "../ask_model.ts";
import { filesAskedFor } from "../audit/claims.ts";
import type { Task } from "../classify/classify.ts";
import { movesWorkspace, type Planned, secretValues } from "../execution.ts";
import { grantFor, onlyReads, staysInWorkspace } from "../grant.ts";
import type { Failure, Run } from "../run.ts";
import { mediaProviders } from "../surroundings/media_offer.ts";
import { attachmentPaths, survey } from "../surroundings/survey.ts";

interface Draft {
  plan: Plan;
  origin: Origin;
}

export async function makePlan(run: Run, task: Task): Promise<Planned | Failure> {
  const written = task.mode === "deep" && !run.view.planned && !run.view.parent
    ? await askPlanner(run, task)
    : undefined;
  if (written && "error" in written) return written;
  return run.steps.step("plan", async () => completePlan(run, written ?? await draftWithoutPlanner(run, task)));
}

/** Returns nothing where working directly is the better way on. */
async function askPlanner(run: Run, task: Task): Promise<Draft | Failure | undefined> {
  const { mock, mode } = run.view.request;
  if (mock) return undefined;
  const plan = await (await import("./planner.ts")).writePlan(run, task.hard);
  if (!("error" in plan)) return { plan, origin: "planner" };
  if (!plan.invalid || mode === "deep") return { error: plan.error, badInput: plan.badInput };
  await run.steps.step(
    "plan/abandoned",
    () => ({ type: "notice", text: "No valid plan came back. Working directly." }),
  );
}

async function draftWithoutPlanner(run: Run, { call, match }: Task): Promise<Draft> {
  const { task = "", plan, pinned, swarm, mock, readOnly } = run.steps.started.request;
  const project = run.project();
  if (plan) return { plan, origin: pinned?.origin ?? "user" };
  if (project?.requires_file && !match.byFolder && !run.view.request.files?.length) {
    throw new InputError(`Project ${project.name} needs a file. Attach one with --file PATH.`);
  }
  if (project && match.command !== undefined && !swarm) {
    const { commandPlan } = await import("./project_command.ts");
    const [file] = await attachmentPaths(run);
    return { plan: commandPlan(project, match.command, match.params ?? {}, file), origin: "project" };
  }
  const checks = mock || readOnly ? [] : filesAskedFor(task).map((file) => ({ file }));
  const node: PlanNode = call
    ? { id: "answer", ...call, needs: [], checks: [] }
    : { id: "task", prompt: task, needs: [], checks };
  const goal = oneLine(run.core.redactor.text(task), 200);
  // Like a planner's plan, it is shown for approval, and may be repaired.
  if (swarm) return { plan: (await import("./swarm.ts")).swarmPlan(run, swarm, { goal, checks }), origin: "planner" };
  return { plan: { goal, network: [], nodes: [node] }, origin: call ? "rule" : "direct" };
}

/** Finds out what the plan will need, so that a missing model, secret or sandbox stops it before it begins. */
export async function completePlan(run: Run, { plan: drafted, origin }: Draft): Promise<Planned> {
  const plan = profilesIn(drafted).length > 0
    ? await (await import("./swarm.ts")).withProfileTools(run, drafted)
    : drafted;
  const grant = await grantFor(run, plan, origin);
  secretValues(run, grant.secrets);
  await requireSandbox(run, plan);
  if (origin === "user") refuseWrites(run, plan);
  const providers = await providersFor(run, plan, origin, grant);
  const omitted = grant.write && origin !== "direct" ? await (await run.spans.snapshots()).survey() : [];
  const cautions = [...new Set(grant.tools.flatMap((name) => run.core.tools.get(name)?.caution ?? []))];
  const made = { type: "plan.made", plan, origin, grant, budget: run.budgetUsd(), providers, omitted } as const;
  const privateHosts = await privateHostsOf(grant);
  return { ...made, ...cautions.length > 0 && { cautions }, ...privateHosts.length > 0 && { privateHosts } };
}

async function privateHostsOf({ hosts }: Grant): Promise<string[]> {
  return hosts.length > 0 ? hosts.filter((await import("../../../sandbox/egress/allowlist.ts")).isPrivateHost) : [];
}

async function providersFor(run: Run, plan: Plan, origin: Origin, grant: Grant): Promise<string[]> {
  const prompts = plan.nodes.some((node) => !isToolNode(node) || node.tool === "delegate");
  const models = [];
  if (prompts || origin === "planner" && !run.view.request.pinned) {
    const [worker, cheap] = await Promise.all([requireModel(run, "worker"), modelIfUp(run, "cheap"), survey(run)]);
    models.push(cheap, worker);
    for (const profile of profilesIn(plan)) models.push(await requireModel(run, "worker", { profile }));
    // A sub-agent may take any profile. One that local-only rules out fails then, and sees nothing.
    for (const profile of grant.tools.includes("delegate") ? Object.keys(run.core.settings.profiles) : []) {
      models.push(await run.model("worker", { profile }).catch(() => undefined));
    }
  }
  if (wantsAuditor(run) && (models.length > 0 || run.view.request.verify)) models.push(await modelIfUp(run, "auditor"));
  const others = [
    ...await mediaProviders(run, plan),
    ...grant.tools.flatMap((name) => run.core.tools.get(name)?.providers ?? []),
    ...await remoteEmbedder(run, models.length > 0 || grant.tools.includes("recall")),
  ];
  return [...new Set([...models.flatMap((model) => model?.info.provider ?? []), ...others])];
}

/** A search of memory sends the task to it. One that nobody chose is on this machine. */
async function remoteEmbedder(run: Run, searches: boolean): Promise<string[]> {
  const { settings, clock } = run.core;
  if (!searches || !settings.models.embed || run.isLocalOnly()) return [];
  const embedder = await (await import("../../models/embed.ts")).findEmbedder(settings, clock).catch(() => undefined);
  return embedder && !embedder.info.local ? [embedder.info.provider] : [];
}

function profilesIn({ nodes }: Plan): string[] {
  return nodes.flatMap((node) => isToolNode(node) ? [] : node.profile ?? []);
}

function refuseWrites({ view, core }: Run, plan: Plan): void {
  const writer = plan.nodes.filter(isToolNode).find((node) => core.tools.get(node.tool)?.effect === "write");
  if (writer && view.request.readOnly) {
    throw new InputError(`Node ${writer.id} calls ${writer.tool}, which --read-only rules out.`);
  }
}

async function requireSandbox(run: Run, plan: Plan): Promise<void> {
  const needs = plan.nodes.flatMap((node) => {
    const shell = node.checks.some((check) => "command" in check) || isToolNode(node) && node.tool === "shell";
    const code = isToolNode(node) && node.tool === "run_code" ? [String(node.args.language)] : [];
    return [...shell ? ["shell"] : [], ...code].map((language) => ({ id: node.id, language }));
  });
  if (needs.length === 0) return;
  const { chooseBackend } = await import("../../../sandbox/open.ts");
  const { backend, languages } = await chooseBackend(run.sandboxSettings(), run.core.settings.env);
  const unmet = needs.find(({ language }) =>
    !languages.some((known) => known === language) && !language.includes("{{")
  );
  if (unmet) {
    throw new InputError(
      `Node ${unmet.id} needs ${unmet.language}, and the ${backend} sandbox runs only ${languages.join(", ")}. ` +
        "Install bubblewrap or Docker; `agentcore doctor` shows what this machine has.",
    );
  }
}

export async function approvePlan(run: Run, { origin, grant }: Planned): Promise<boolean> {
  // A dry run is answered whatever its plan needs, and a refusal stands.
  const answered = await run.steps.recall(answerKey(planApprovalId()));
  if (!answered && (origin === "direct" || onlyReads(grant)) && !movesWorkspace(run)) return true;
  const { yes, pinned, agent, selfApproved } = run.view.request;
  const inAdvance = pinned ? "with the job" : agent ? "with the agent" : "--yes";
  const approvedBy = yes ? inAdvance : selfApproved && staysInWorkspace(grant) ? "the MCP client" : undefined;
  for (let time = 1;; time++) {
    const id = planApprovalId(time);
    const answer = await ask(run.steps, { id, card: { kind: "plan" } }, approvedBy);
    if (answer.decision !== "skip") return true;
    if (!run.steps.resumedAfter(answerKey(id), "cancelled")) return false;
  }
}
