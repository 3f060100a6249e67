import type { Audit, EventOf } from "../../protocol/events.ts";
import { isToolNode, type PromptNode } from "../../protocol/plan.ts";
import { titleOf } from "../../protocol/run_view.ts";
import { excerpt, paragraphs } from "../../protocol/text.ts";
import { type Execution, isUsersOwn } from "../execution.ts";
import { toolsOf } from "../grant.ts";
import { mayRedo } from "../optional_card.ts";
import { markIfTainted, PROMPTS } from "../prompts.ts";
import { survey } from "../surroundings/survey.ts";

/** Adds one node that gets the findings and the tools that were already granted, so that it needs no new approval. */
export async function repair(
  execution: Execution,
  round: number,
  answer: string,
  { by, findings }: Audit,
): Promise<PromptNode | undefined> {
  const { run, planned } = execution;
  const prompts = planned.plan.nodes.flatMap((node) => isToolNode(node) ? [] : [node]);
  if (planned.origin !== "planner" && prompts.length === 0) return undefined;

  const prompt = paragraphs(
    run.steps.started.request.task ?? [titleOf(run.view), ...prompts.map((node) => node.prompt)].join("\n"),
    PROMPTS.repair.trim(),
    // A failed check is not about the answer, and a small model that is shown its last excuse gives it again.
    by !== "checks" && `Its answer was: ${markIfTainted(run.view, excerpt(run.core.redactor.text(answer), 2000))}`,
    `The audit found:\n${markIfTainted(run.view, findings.map((finding) => `- ${finding}`).join("\n"))}`,
  );
  const key = `repair/${round}`;
  const reason = findings[0] ?? "";
  const permitted = (): Promise<boolean> => mayRedo(run, { id: `${key}/approval`, prompt, reason });
  if (!await run.retries.take(`${key}/retry`, { kind: "repair", reason }, permitted)) return undefined;

  const planning = await run.steps.step(key, async (): Promise<EventOf<"repair.planned">> => {
    const { tools: usable } = await survey(run);
    const tools = isUsersOwn(planned) ? [...new Set(prompts.flatMap((node) => toolsOf(node, usable)))] : undefined;
    // The repair may redo any node's work, so it is as risky as the riskiest.
    const risk = planned.plan.nodes.find((node) => node.risk)?.risk;
    let id = `repair-${round}`;
    while (run.view.nodes.has(id)) id += "_";
    return { type: "repair.planned", repair: { id, prompt, tools, risk, needs: [], checks: [] } };
  });
  return planning.repair;
}
