import { keys } from "../../protocol/keys.ts";
import { ask } from "../../run/approvals.ts";
import { staysInWorkspace } from "../../run/grant.ts";
import { retryOnResume } from "../../run/retries.ts";
import type { Run } from "../../run/run.ts";

/** Whether the plan may start. Throws `Waiting` until the user has answered. */
export async function approvePlan(run: Run): Promise<boolean> {
  const { steps, policy: { approval, preapproval }, planned: { grant } } = run;
  const isContained = staysInWorkspace(grant, run.service.tools);
  const onlyReads = !grant.write && isContained;
  const needsCard = run.wasMoved() || (approval === "plan" && !onlyReads);
  // A dry run is answered whatever its plan needs, and a refusal stands.
  if (!await steps.recall(keys.answer(keys.planApproval())) && !needsCard) return true;

  const approvedBy = preapproval?.workspaceOnly && !isContained ? undefined : preapproval?.by;
  const { approved } = await retryOnResume(steps, async (time) => {
    const id = keys.planApproval(time);
    const approved = (await ask(steps, { id, card: { kind: "plan" } }, approvedBy)).decision !== "skip";
    return { approved, failedAt: approved ? undefined : keys.answer(id) };
  }, "cancelled");
  return approved;
}
