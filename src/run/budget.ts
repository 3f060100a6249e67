/** Who pays for a run's model calls, and under which caps. The ledger does the reserving. */
import { ModelError } from "../models/model.ts";
import { holdBackUsd } from "../models/router.ts";
import type { Account } from "../protocol/cost.ts";
import type { Stage } from "../protocol/events.ts";
import { wantsAuditor } from "./policy.ts";
import type { Run } from "./run.ts";

/** The lowest of the caps on this run. `resume --budget` replaces all but the user's own. */
export function budgetOf(run: Run): number {
  const { service, view, options } = run;
  const asked = options.budget ?? service.settings.budget.per_run;
  const usersOwn = service.userOf(view.user)?.budget?.per_run ?? Infinity;
  return Math.min(usersOwn, view.budgetUsd ?? Math.min(asked, run.project()?.budget ?? Infinity));
}

/** A child's calls count against the budget of each of its ancestors too. */
export async function accountFor(run: Run, place: { stage: Stage; node?: string }, local: boolean): Promise<Account> {
  const { service, task, view: { id, user, project } } = run;
  const { stage, node } = place;
  const payers = [run];
  for (let parent = run.control.parent; parent; parent = parent.control.parent) payers.push(parent);
  const { per_day: dayUsd, per_month: monthUsd } = service.settings.budget;
  const { per_day: userDayUsd, per_month: userMonthUsd } = service.userOf(user)?.budget ?? {};
  const caps = {
    runs: payers.map((payer) => ({ run: payer.view.id, usd: budgetOf(payer) })),
    dayUsd,
    monthUsd,
    userDayUsd,
    userMonthUsd,
    holdBackUsd: stage === "audit" || local ? 0 : await auditReserveUsd(payers.at(-1) ?? run),
    final: run.policy.resume === "never",
  };
  const ancestors = task.kind === "child" ? task.ancestors : undefined;
  return service.store.ledger.account({ run: id, user, project, stage, node, ancestors }, caps);
}

/** The work must not spend the money that its audit will need. */
async function auditReserveUsd(run: Run): Promise<number> {
  const auditor = wantsAuditor(run.policy, run.view) && await run.model("auditor").catch(unlessUnavailable);
  return auditor ? holdBackUsd(auditor) : 0;
}

/** An auditor whose server is down is no reason to stop the work. */
function unlessUnavailable(error: unknown): undefined {
  if (!(error instanceof ModelError)) throw error;
}
