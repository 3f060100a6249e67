/** The fourth stage: checks first, since they are free, then a model that reads the evidence. */
import * as z from "zod";
import type { Message } from "../protocol/conversation.ts";
import type { Audit, EventOf } from "../protocol/events.ts";
import { isToolNode, type PromptNode } from "../protocol/plan.ts";
import { titleOf } from "../protocol/run_view.ts";
import { excerpt } from "../protocol/text.ts";
import { askModel, modelIfUp, objectSchema, readJson, userMessage, wantsAuditor } from "./ask_model.ts";
import { type CheckResult, runChecks } from "./checks.ts";
import { gatherEvidence } from "./evidence.ts";
import type { Executed } from "./execute.ts";
import { type Execution, isUsersOwn } from "./execution.ts";
import { toolsOf } from "./grant.ts";
import { mayRedo } from "./optional_card.ts";
import { markUntrusted, paragraphs, PROMPTS } from "./prompts.ts";
import type { Failure } from "./run.ts";
import { survey } from "./survey.ts";

/** About the 8,000 tokens that are held back for an audit. */
const EVIDENCE_CHARS = 20_000;

const Verdict = z.object({
  verdict: z.string().trim().toLowerCase().pipe(z.enum(["pass", "fail"])),
  findings: z.array(z.string()).default([]),
});

// The findings come first, so that a model has looked before it decides.
const VERDICT_SCHEMA = objectSchema({
  findings: { type: "array", items: { type: "string" } },
  verdict: { type: "string", enum: ["pass", "fail"] },
});

/** `unjudged` is set when no verdict could be had. That is a failure, but not one that a repair can mend. */
type Judgement = Audit & { unjudged?: Failure };

export async function audit(execution: Execution, round: number, executed: Executed): Promise<Judgement> {
  const judgement = await judge(execution, round, executed);
  const { verdict, by, findings } = judgement;
  await execution.run.steps.append({ type: "audit.finished", verdict, by, findings }, { key: `audit/${round}` });
  return judgement;
}

async function judge(execution: Execution, round: number, { answer, failure, results }: Executed): Promise<Judgement> {
  const checks = await runChecks(execution, round, results);
  const findings = [...failure ? [failure.error] : [], ...checks.flatMap((check) => check.findings)];
  if (findings.length > 0) return { verdict: "fail", by: "checks", findings };

  const evidence = wantsAuditor(execution.run) && await evidenceFor(execution, round, answer, checks);
  if (evidence) return await askAuditor(execution, round, evidence);
  return checks.length > 0 ? { verdict: "pass", by: "checks", findings } : { verdict: "skipped", by: "none", findings };
}

/** Empty when there is no model to read it. */
async function evidenceFor(
  execution: Execution,
  round: number,
  answer: string,
  checks: CheckResult[],
): Promise<string> {
  const { run } = execution;
  const { text } = await run.steps.step(`audit/${round}/evidence`, async (): Promise<EventOf<"prompt.filled">> => {
    const auditor = await modelIfUp(run, "auditor");
    const chosen = run.view.request.auditModel ?? run.core.settings.models.auditor;
    if (!auditor && !chosen) return { type: "prompt.filled", text: "" };
    const room = auditor ? (auditor.info.contextWindow - auditor.info.maxTokens - 400) * 1.5 : Infinity;
    const maxChars = Math.min(EVIDENCE_CHARS, room);
    return { type: "prompt.filled", text: await gatherEvidence(execution, { answer, checks, maxChars }) };
  });
  return text;
}

async function askAuditor({ run }: Execution, round: number, evidence: string): Promise<Judgement> {
  const messages: Message[] = [userMessage(run, evidence)];
  const question = {
    role: "auditor",
    stage: "audit",
    system: PROMPTS.audit,
    messages,
    schema: VERDICT_SCHEMA,
  } as const;
  for (let turn = 1;; turn++) {
    const result = await askModel(run, { ...question, key: `audit/${round}/model/${turn}` });
    const read = readJson(result, Verdict);
    if (read) {
      const unexplained = read.verdict === "fail" && read.findings.length === 0;
      return { ...read, by: result.model, findings: unexplained ? ["The auditor gave no reason."] : read.findings };
    }
    if (!result.reply || turn === 2) {
      const error = `The work could not be audited. ${result.error ?? `${result.model} gave no readable verdict.`}`;
      return { verdict: "fail", by: result.model, findings: [error], unjudged: { error, badInput: result.badInput } };
    }
    const again = 'Answer with JSON alone: {"findings": [...], "verdict": "pass" or "fail"}';
    messages.push({ role: "assistant", ...result.reply, calls: [] }, userMessage(run, again));
  }
}

/** Adds one node that gets the findings and the tools that were already granted, so that it needs no new approval. */
export async function repair(
  execution: Execution,
  round: number,
  answer: string,
  findings: string[],
): Promise<PromptNode | undefined> {
  const { run, planned } = execution;
  const prompts = planned.plan.nodes.flatMap((node) => isToolNode(node) ? [] : [node]);
  if (planned.origin !== "planner" && prompts.length === 0) return undefined;

  const strange = [...run.view.nodes.values()].some((node) => node.untrusted);
  const mark = (text: string): string => strange ? markUntrusted(text) : text;
  const prompt = paragraphs(
    run.steps.started.request.task ?? [titleOf(run.view), ...prompts.map((node) => node.prompt)].join("\n"),
    PROMPTS.repair.trim(),
    answer && `Its answer was: ${mark(excerpt(run.core.redactor.text(answer), 2000))}`,
    `The audit found:\n${mark(findings.map((finding) => `- ${finding}`).join("\n"))}`,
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
