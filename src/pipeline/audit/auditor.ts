/** Asks a model for its verdict. If one gives none, the next is asked. */
import * as z from "zod";
import { BudgetError } from "../../base/errors.ts";
import { exactObject } from "../../base/json.ts";
import type { Model } from "../../models/model.ts";
import type { Message } from "../../protocol/conversation.ts";
import type { Audit, AuditReading, ModelResult } from "../../protocol/events.ts";
import { keys, type ModelKey } from "../../protocol/keys.ts";
import { askModel, modelIfUp, type Question, readJson, userMessage } from "../../run/ask_model.ts";
import type { Run } from "../../run/run.ts";
import PROMPT from "./audit.txt" with { type: "text" };
import { EvidenceReader } from "./reader.ts";

/** The turns in which one auditor may call tools. */
const READING_TURNS = 12;
const AGAIN = 'Answer with JSON alone: {"findings": [...], "verdict": "pass" or "fail"}';

const Verdict = z.object({
  verdict: z.string().trim().toLowerCase().pipe(z.enum(["pass", "fail"])),
  findings: z.array(z.string()).default([]),
});

// The findings come first, so that a model has looked before it decides.
const VERDICT_SCHEMA = exactObject({
  findings: { type: "array", items: { type: "string" } },
  verdict: { type: "string", enum: ["pass", "fail"] },
});

type Auditor = AuditReading["auditors"][number];
type Hearing = Audit | { key: ModelKey; error: string };

/** The auditor, and then the run's other models, which the plan's card has named already. */
export async function findAuditors(run: Run): Promise<(Auditor & { model: Model })[]> {
  const { auditModel, verify } = run.options;
  const isAskedFor = Boolean(verify || auditModel || run.service.settings.models.auditor);
  const workers = run.steps.ofType("model.finished").flatMap(({ node, model }) => node ? model : []);
  const found: (Auditor & { model: Model })[] = [];
  for (const role of workers.length > 0 ? ["auditor", "worker", "cheap"] as const : ["auditor"] as const) {
    const model = await modelIfUp(run, role);
    if (!model || found.some((other) => other.model.info.spec === model.info.spec)) continue;
    // A small model passes nearly anything, so it is asked only at the user's wish, and cannot pass its own work.
    if (model.info.tiny && !(role === "auditor" && isAskedFor)) continue;
    found.push({ role, model, mayPass: !(model.info.tiny && workers.includes(model.info.spec)) });
  }
  return found;
}

export async function askAuditors(run: Run, round: number, evidence: string, reading: AuditReading): Promise<Audit> {
  let turns = 0;
  const nextKey = (): ModelKey => keys.auditor(round, ++turns);
  const findings: string[] = [];
  for (const [index, auditor] of reading.auditors.entries()) {
    const heard = await hear(run, auditor, { evidence, nextKey, reader: new EvidenceReader(run, round, reading) });
    if ("verdict" in heard) return heard;
    findings.push(`The work could not be audited. ${heard.error}`);
    if (index === reading.auditors.length - 1) break;
    const text = `${heard.error} The next model audits in its place.`;
    await run.steps.record(keys.auditorReplaced(heard.key), { type: "notice", text });
  }
  return { verdict: "skipped", by: "none", findings: findings.slice(0, 1) };
}

async function hear(
  run: Run,
  { role, mayPass }: Auditor,
  { evidence, nextKey, reader }: { evidence: string; nextKey(): ModelKey; reader: EvidenceReader },
): Promise<Hearing> {
  const messages: Message[] = [userMessage(run, evidence)];
  const form = reader.specs.length > 0 ? { tools: reader.specs } : { schema: VERDICT_SCHEMA };
  for (let turn = 1, reminded = false;; turn++) {
    const key = nextKey();
    const question = { key, role, stage: "audit", system: PROMPT, messages, ...form } as const;
    const result = await (turn === 1 ? askModel(run, question) : askWithinBudget(run, question));
    const { reply, model } = result;
    if (!reply) return { key, error: result.error ?? "" };

    if (reply.calls.length > 0 && !reply.cutOff && turn <= READING_TURNS) {
      messages.push({ role: "assistant", ...reply });
      for (const [index, call] of reply.calls.entries()) {
        const text = await reader.answer(key, index + 1, call);
        messages.push({ role: "tool", callId: call.id, name: call.name, text, failed: false });
      }
      if (turn === READING_TURNS) messages.push(userMessage(run, `You can read no more. ${AGAIN}`));
      continue;
    }
    const read = readJson(result, Verdict);
    if (read) return weigh({ ...read, by: model }, mayPass, reader.unseen());
    if (reminded || turn > READING_TURNS) return { key, error: `${model} gave no readable verdict.` };
    reminded = true;
    messages.push({ role: "assistant", ...reply, calls: [] }, userMessage(run, AGAIN));
  }
}

/** Only the first question was held back for. Finished work is not stopped because its auditor wanted to read on. */
async function askWithinBudget(run: Run, question: Question): Promise<ModelResult> {
  try {
    return await askModel(run, question);
  } catch (error) {
    if (!(error instanceof BudgetError)) throw error;
    const result = { type: "model.finished", model: question.role, ms: 0, error: error.message } as const;
    return await run.steps.step(question.key, () => result);
  }
}

/** A fault counts whoever finds it. A pass counts only from an auditor that can be trusted and has seen everything. */
function weigh(audit: Audit, mayPass: boolean, unseen: string | undefined): Audit {
  const { verdict, by, findings } = audit;
  if (verdict === "fail") return findings.length > 0 ? audit : { ...audit, findings: ["The auditor gave no reason."] };
  const doubt = !mayPass
    ? `${by} found no fault, but a small model's opinion of its own work is no check.`
    : unseen && `${by} found no fault in what it read, but did not see ${unseen}.`;
  return doubt ? { verdict: "skipped", by, findings: [doubt, ...findings] } : audit;
}
