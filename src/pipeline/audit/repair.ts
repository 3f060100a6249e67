import { excerpt, paragraphs } from "../../base/text.ts";
import { contextOf } from "../../context/context.ts";
import type { Audit } from "../../protocol/events.ts";
import { keys } from "../../protocol/keys.ts";
import { isToolNode, type PromptNode } from "../../protocol/plan.ts";
import { titleOf } from "../../protocol/run_view.ts";
import { mayRetry } from "../../run/approvals.ts";
import { toolsOf } from "../../run/grant.ts";
import type { Run } from "../../run/run.ts";
import { markIfUntrusted } from "../../run/untrusted.ts";
import { workSpans } from "./checks.ts";
import PROMPT from "./repair.txt" with { type: "text" };

const ANSWER_CHARS = 6000;
const ADD_TO_ANSWER =
  "The user will get the earlier answer and then yours, so say only what you changed or what was untrue.";

/** Returns one more node, which gets the findings and the tools that were already granted, so it needs no new approval. */
export async function planRepair(
  run: Run,
  round: number,
  answer: string,
  { by, findings }: Audit,
): Promise<PromptNode | undefined> {
  const { policy, view, service, planned: { plan } } = run;
  const prompts = plan.nodes.flatMap((node) => isToolNode(node) ? [] : [node]);
  if (!policy.repairsCalls && prompts.length === 0) return undefined;
  // A recording in which no repair was considered has none.
  if (run.steps.replaying && !run.steps.peek(keys.repairRetry(round))) return undefined;

  const prompt = paragraphs(
    run.task.text ?? [titleOf(view), ...prompts.map((node) => node.prompt)].join("\n"),
    PROMPT.trim(),
    // A failed check is not about the answer, and a small model that is shown its last excuse gives it again.
    by !== "checks" && `Its answer was: ${markIfUntrusted(view, excerpt(service.redactor.text(answer), ANSWER_CHARS))}`,
    `The audit found:\n${markIfUntrusted(view, findings.map((finding) => `- ${finding}`).join("\n"))}`,
  );
  const key = keys.repair(round);
  const reason = findings[0] ?? "";
  const permitted = async (): Promise<boolean> =>
    !wasDenied(run) && await mayRetry(run, { id: keys.approval(key), prompt, reason });
  if (!await run.retries.take(keys.repairRetry(round), { kind: "repair", reason }, permitted)) return undefined;

  const { repair } = await run.steps.step(key, async () => {
    const { tools: usable } = await contextOf(run);
    // The user's own plan gave a model these tools, and no others.
    const tools = policy.handWritten
      ? [...new Set(prompts.flatMap((node) => toolsOf(node, usable, service.tools)))]
      : undefined;
    // The repair may do any node's work again, so it is as risky as the riskiest.
    const risk = plan.nodes.find((node) => node.risk)?.risk;
    let id = `repair-${round}`;
    while (view.nodes.has(id)) id += "_";
    const explanation = await explainsWork(run, answer) ? answer : undefined;
    const closing = explanation ? ADD_TO_ANSWER : "Then give the whole answer again.";
    const repair = { id, prompt: paragraphs(prompt, closing), tools, risk, needs: [], checks: [] };
    return { type: "repair.planned", repair, explanation };
  });
  return repair;
}

/** The answer after the repair that followed `round`, if one did. A repair does not erase the explanation of the work. */
export function answerAfterRepair(run: Run, round: number, answer: string): string {
  const explanation = run.steps.taken(keys.repair(round))?.explanation;
  if (!explanation || answer.includes(explanation)) return answer;
  return paragraphs(explanation, answer && `After the audit: ${answer}`);
}

/** Where no file changed, the answer is the work itself, and the repair's answer replaces it. So does one in JSON. */
async function explainsWork(run: Run, answer: string): Promise<boolean> {
  const last = run.planned.plan.nodes.at(-1);
  if (!answer || !last || isToolNode(last) || (run.options.strictJson ?? run.service.settings.strict_json_mode)) {
    return false;
  }
  return (await run.spans.files(workSpans(run))).length > 0;
}

/** A repair has the same grant, so it would be denied too, unless a person has allowed something since. */
function wasDenied({ steps }: Run): boolean {
  const last = steps.entries.findLast((entry) =>
    entry.type === "run.resumed" && entry.from === "failed" ||
    entry.type === "approval.answered" && entry.decision === "approve" ||
    entry.type === "tool.finished" && entry.node !== undefined && entry.outcome === "denied"
  );
  return last?.type === "tool.finished";
}
