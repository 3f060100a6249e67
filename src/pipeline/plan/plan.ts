/** The second stage: every kind of task becomes a plan with a grant. */
import { isPrivateHost } from "../../../sandbox/egress/hosts.ts";
import { chooseBackend } from "../../../sandbox/open.ts";
import { InputError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { attachmentPaths } from "../../context/attachments.ts";
import { fileNamesIn, filesAskedFor } from "../../context/file_names.ts";
import type { Planned } from "../../protocol/events.ts";
import { keys } from "../../protocol/keys.ts";
import { isToolNode, type Origin, type Plan, type PlanNode } from "../../protocol/plan.ts";
import { budgetOf } from "../../run/budget.ts";
import { learnNearbySecrets } from "../../run/credentials.ts";
import { grantFor, hostsWithin, secretValues } from "../../run/grant.ts";
import type { Failure } from "../../run/retries.ts";
import type { Run } from "../../run/run.ts";
import { sandboxSettingsOf } from "../../run/sandbox.ts";
import { standingHosts } from "../../run/standing_hosts.ts";
import { acts } from "../../tools/tool.ts";
import type { Classified } from "../classify/classify.ts";
import { askPlanner } from "./planner.ts";
import { commandPlan } from "./project_command.ts";
import { providersFor } from "./providers.ts";
import { swarmPlan, withProfileTools } from "./swarm.ts";

interface PlanDraft {
  plan: Plan;
  origin: Origin;
}

/** Records the plan, which is `run.planned` from then on, or returns why there is none. */
export async function makePlan(run: Run, classified: Classified): Promise<Failure | undefined> {
  learnNearbySecrets(run, fileNamesIn(run.task.text ?? ""));
  // A fork came with its plan, also in a replay that has yet to reach that step.
  const hasPlan = run.view.planned !== undefined || run.view.parent !== undefined;
  const asksPlanner = classified.mode === "deep" && !hasPlan && run.policy.consultsModels;
  const written = asksPlanner ? await askPlanner(run) : undefined;
  if (written && "error" in written) return written;
  await run.steps.step(
    keys.plan,
    async () => completePlan(run, written ? { plan: written, origin: "planner" } : await draftPlan(run, classified)),
  );
}

/** The plan of a task that needs no planner. */
async function draftPlan(run: Run, { call, match }: Classified): Promise<PlanDraft> {
  const { task } = run;
  if ("plan" in task) return { plan: task.plan, origin: task.kind === "job" ? task.origin : "user" };

  const project = run.project();
  if (project?.requires_file && !match.byFolder && task.files.length === 0) {
    throw new InputError(`Project ${project.name} needs a file. Attach one with --file PATH.`);
  }
  const { text = "" } = task;
  const goal = oneLine(run.service.redactor.text(text), 200);
  const canWrite = run.policy.consultsModels && !run.options.readOnly;
  const checks = canWrite ? filesAskedFor(text).map((file) => ({ file })) : [];
  // Like a planner's plan, a swarm's is shown for approval and may be repaired.
  if (task.kind === "swarm") return { plan: swarmPlan(run, task, { goal, checks }), origin: "planner" };
  if (project && match.command !== undefined) {
    const [file] = await attachmentPaths(run);
    return { plan: commandPlan(project, match.command, match.params ?? {}, file), origin: "project" };
  }
  const planOf = (node: PlanNode): Plan => ({ goal, network: [], nodes: [node] });
  if (call) return { plan: planOf({ id: "answer", ...call, needs: [], checks: [] }), origin: "rule" };
  return { plan: planOf({ id: "task", prompt: text, needs: [], checks }), origin: "direct" };
}

/** Finds out what the plan will need, so that a missing model, secret or sandbox stops it before it begins. */
export async function completePlan(run: Run, { plan: drafted, origin }: PlanDraft): Promise<Planned> {
  const policy = run.policyFor(origin);
  const plan = await withProfileTools(run, drafted);
  const grant = grantFor(run, plan, policy);
  secretValues(run, grant);
  await requireSandbox(run, plan);
  if (policy.handWritten && run.options.readOnly) refuseWrites(run, plan);

  const providers = await providersFor(run, plan, grant, policy);
  // A direct task's first card lists these instead, so that one which only reads never scans the workspace.
  const omitted = grant.write && policy.approval === "plan" ? await run.spans.snapshots().findOmissions() : [];
  const cautions = [...new Set(grant.tools.flatMap((name) => run.service.tools.get(name)?.caution ?? []))];
  const standing = grant.tools.some((name) => acts(run.service.tools.get(name))) ? standingHosts(run, grant.hosts) : [];
  if (standing.length > 0) cautions.push(`Always allowed by allow_hosts: ${standing.join(", ")}`);
  const privateHosts = grant.hosts.filter((host) =>
    isPrivateHost(host) && !hostsWithin([host], standing).includes(host)
  );
  return {
    type: "plan.made",
    ...{ plan, origin, grant, budget: budgetOf(run), providers, omitted },
    ...cautions.length > 0 && { cautions },
    ...privateHosts.length > 0 && { privateHosts },
  };
}

function refuseWrites({ service }: Run, plan: Plan): void {
  const writer = plan.nodes.filter(isToolNode).find((node) => service.tools.get(node.tool)?.effect === "write");
  if (writer) throw new InputError(`Node ${writer.id} calls ${writer.tool}, which --read-only rules out.`);
}

async function requireSandbox(run: Run, plan: Plan): Promise<void> {
  const needs = plan.nodes.flatMap((node) => {
    const ofCall = isToolNode(node) ? run.service.tools.get(node.tool)?.language?.(node.args) : undefined;
    const ofChecks = node.checks.some((check) => "command" in check) ? "shell" : undefined;
    return [ofChecks, ofCall].flatMap((language) => language ? [{ id: node.id, language }] : []);
  });
  if (needs.length === 0) return;
  const { backend, languages } = await chooseBackend(sandboxSettingsOf(run), run.service.settings.env);
  // A reference is filled in later, so nothing can be said of it yet.
  const canRun = (language: string): boolean => language.includes("{{") || languages.some((one) => one === language);
  const unmet = needs.find(({ language }) => !canRun(language));
  if (!unmet) return;
  throw new InputError(
    `Node ${unmet.id} needs ${unmet.language}, and the ${backend} sandbox runs only ${languages.join(", ")}. ` +
      "Install bubblewrap or Docker; `agentcore doctor` shows what this machine has.",
  );
}
