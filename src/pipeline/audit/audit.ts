/** The fourth stage: checks first, since they are free, then a model that reads the evidence. */
import * as z from "zod";
import { exactObject } from "../../models/json.ts";
import type { Message } from "../../protocol/conversation.ts";
import type { Audit, EventOf } from "../../protocol/events.ts";
import { askModel, modelIfUp, readJson, userMessage, wantsAuditor } from "../ask_model.ts";
import type { Executed } from "../execute.ts";
import type { Execution } from "../execution.ts";
import { PROMPTS } from "../prompts.ts";
import type { Failure } from "../run.ts";
import { type CheckResult, runChecks } from "./checks.ts";
import { gatherEvidence } from "./evidence.ts";

/** About the 8,000 tokens that are held back for an audit. */
const EVIDENCE_CHARS = 20_000;

const Verdict = z.object({
  verdict: z.string().trim().toLowerCase().pipe(z.enum(["pass", "fail"])),
  findings: z.array(z.string()).default([]),
});

// The findings come first, so that a model has looked before it decides.
const VERDICT_SCHEMA = exactObject({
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
  const unchecked = execution.planned.plan.nodes.filter(({ id, checks }) =>
    checks.length > 0 && results.get(id)?.status === "skipped"
  )
    .filter(({ id }) => !checks.some(({ node }) => node === id))
    .map(({ id }) => `The checks of ${id} were not run, since it was skipped.`);
  const passed = checks.length > 0 && unchecked.length === 0;
  return passed ? { verdict: "pass", by: "checks", findings } : { verdict: "skipped", by: "none", findings: unchecked };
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
    const { auditModel, verify } = run.view.request;
    const chosen = auditModel ?? run.core.settings.models.auditor;
    // A tiny model's verdict says nothing, and would only lend the work a credit that it has not earned.
    if (!chosen && (!auditor || auditor.info.tiny && !verify)) return { type: "prompt.filled", text: "" };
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
