/** The fourth stage: checks first, since they are free, then a model that reads the evidence. */
import type { ModelInfo } from "../../models/model.ts";
import { worstCostUsd } from "../../models/prices.ts";
import type { Audit, EventOf } from "../../protocol/events.ts";
import { REVISION } from "../../protocol/revision.ts";
import { keys } from "../../protocol/keys.ts";
import { budgetOf } from "../../run/budget.ts";
import { wantsAuditor } from "../../run/policy.ts";
import type { Run } from "../../run/run.ts";
import type { Executed } from "../execute/execute.ts";
import { askAuditors, findAuditors } from "./auditor.ts";
import { type CheckResult, runChecks } from "./checks.ts";
import { gatherEvidence } from "./evidence.ts";

/** About the 8,000 tokens that are held back for an audit. */
const HELD_BACK_CHARS = 20_000;
/** The first message where the budget has room. */
const AMPLE_CHARS = 60_000;

export function needsAudit({ policy, steps, planned }: Run): boolean {
  if (policy.audit === "none") return false;
  return policy.auditsTalk || planned.plan.nodes.some(({ checks }) => checks.length > 0) ||
    steps.ofType("tool.finished").length > 0 || steps.ofType("files.read").some(({ isWork }) => isWork);
}

export async function audit(run: Run, round: number, executed: Executed): Promise<Audit> {
  const key = keys.audit(round);
  // An earlier revision judged by other rules, so its verdict stands as it was recorded.
  const recorded = run.steps.started.revision === REVISION ? undefined : await run.steps.recall(key);
  const { verdict, by, findings } = recorded ?? await judge(run, round, executed);
  await run.steps.record(key, { type: "audit.finished", verdict, by, findings });
  return { verdict, by, findings };
}

async function judge(run: Run, round: number, { answer, failure, results }: Executed): Promise<Audit> {
  const checks = await runChecks(run, round, results);
  const findings = [...failure ? [failure.error] : [], ...checks.flatMap((check) => check.findings)];
  if (findings.length > 0) return { verdict: "fail", by: "checks", findings };

  const evidence = wantsAuditor(run.policy, run.view) ? await evidenceFor(run, round, answer, checks) : undefined;
  if (evidence?.reading) return await askAuditors(run, round, evidence.text, evidence.reading);
  const notRun = run.planned.plan.nodes
    .filter(({ id, checks }) => checks.length > 0 && results.get(id)?.status === "skipped")
    .filter(({ id }) => !checks.some(({ node }) => node === id))
    .map(({ id }) => `The checks of ${id} were not run, since it was skipped.`);
  // A check that no person wrote or approved, such as that a file exists, can fail the work but not pass it.
  const { checksAreInferred, newlyPlanned } = run.policy;
  const passed = checks.length > 0 && notRun.length === 0 && !checksAreInferred && !newlyPlanned;
  return passed ? { verdict: "pass", by: "checks", findings } : { verdict: "skipped", by: "none", findings: notRun };
}

/** It has no `reading` when there is no model to read it. */
function evidenceFor(
  run: Run,
  round: number,
  answer: string,
  checks: CheckResult[],
): Promise<EventOf<"prompt.filled">> {
  return run.steps.step(keys.evidence(round), async () => {
    const found = await findAuditors(run);
    if (!found[0]) return { type: "prompt.filled", text: "" };
    const maxChars = roomOf(run, found[0].model.info);
    const { text, ...rest } = await gatherEvidence(run, { round, answer, checks, maxChars });
    const auditors = found.map(({ role, mayPass }) => ({ role, mayPass }));
    return { type: "prompt.filled", text, reading: { auditors, ...rest } };
  });
}

/** How many characters of evidence the auditor's window holds, and the budget pays for with enough left for a repair. */
function roomOf(run: Run, auditor: ModelInfo): number {
  const isAffordable = 2 * worstCostUsd(auditor, AMPLE_CHARS / 2, 2000) <= budgetOf(run) - run.view.costUsd;
  const fitting = Math.floor((auditor.contextWindow - auditor.maxTokens - 600) * 1.5);
  return Math.min(isAffordable ? AMPLE_CHARS : HELD_BACK_CHARS, fitting);
}
