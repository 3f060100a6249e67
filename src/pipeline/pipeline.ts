/** The whole course of a run: classify, plan, execute, audit, deliver. */
import type { Ending, Stage } from "../protocol/events.ts";
import { keys } from "../protocol/keys.ts";
import { learnLateSecrets } from "../run/credentials.ts";
import { type Stop, untilStopped } from "../run/ending.ts";
import { retryOnResume } from "../run/retries.ts";
import type { Run } from "../run/run.ts";
import { audit, needsAudit } from "./audit/audit.ts";
import { answerAfterRepair, planRepair } from "./audit/repair.ts";
import { classify } from "./classify/classify.ts";
import { deliver } from "./deliver/deliver.ts";
import { execute } from "./execute/execute.ts";
import { approvePlan } from "./plan/approve.ts";
import { makePlan } from "./plan/plan.ts";

const MAX_REPAIRS = 2;

/** Takes a run as far as it will go. However it stops, it is delivered. */
export async function runPipeline(run: Run): Promise<Stop> {
  const stop = await untilStopped(run, runStages);
  await deliver(run, stop.ending);
  return stop;
}

/** After every pause this is called again from the top, and the steps that are in the journal cost nothing. */
export async function runStages(run: Run): Promise<Ending> {
  await enterStage(run, "classify");
  const classified = await classify(run);

  await enterStage(run, "plan");
  const failure = await makePlan(run, classified);
  if (failure) return { status: "failed", ...failure };
  if (run.options.dryRun) return { status: "planned" };
  if (!await approvePlan(run)) return { status: "cancelled", error: "The plan was declined." };

  // A job that finds nothing new ends early (schedule/unchanged.ts).
  const ending = await run.service.shortcut(run) ?? await executeAndAudit(run);
  // Every run is delivered, but only one that is done is shown to have reached that stage.
  if (ending.status === "done") await enterStage(run, "deliver");
  return ending;
}

/** A failed audit adds a repair to the nodes, and the next round runs that. A resume allows further repairs. */
function executeAndAudit(run: Run): Promise<Ending> {
  const nodes = [...run.planned.plan.nodes];
  let round = 0;
  return retryOnResume<Ending>(run.steps, async () => {
    for (let repairs = 0;; repairs++) {
      await enterStage(run, "execute", ++round);
      const executed = await execute(run, nodes);
      const { failure } = executed;
      const answer = answerAfterRepair(run, round - 1, executed.answer);
      if (failure && !executed.repairable) return { status: "failed", answer, ...failure };
      if (!needsAudit(run)) return { status: "done", answer };

      await enterStage(run, "audit", round);
      await learnLateSecrets(run);
      const audited = await audit(run, round, { ...executed, answer });
      if (audited.verdict !== "fail") return { status: "done", answer, audit: audited };

      const repair = repairs < MAX_REPAIRS && await planRepair(run, round, answer, audited);
      if (!repair) {
        const error = `The audit failed: ${audited.findings[0]}`;
        return { status: "failed", answer, audit: audited, error, failedAt: keys.audit(round) };
      }
      nodes.push(repair);
    }
  });
}

export function enterStage(run: Run, stage: Stage, round = 1): Promise<void> {
  return run.steps.record(keys.stage(stage, round), { type: "stage.started", stage });
}
