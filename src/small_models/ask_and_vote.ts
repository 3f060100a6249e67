/** One turn of a conversation, asked as often as the aids say: tool voting for a call, self-consistency for an answer. */
import { canonical, finalNumber } from "../base/text.ts";
import type { Aids } from "../protocol/aids.ts";
import type { Reply } from "../protocol/conversation.ts";
import type { ModelResult } from "../protocol/events.ts";
import { keys, type ModelKey } from "../protocol/keys.ts";
import { askModel, type Question } from "../run/ask_model.ts";
import type { Run } from "../run/run.ts";
import { type Tally, vote } from "./vote.ts";

/** `ms` is the time of all the calls, and `modelCalls` their number. */
export async function askAndVote(
  run: Run,
  aids: Aids,
  callsLeft: number,
  question: Question & { node: string },
): Promise<ModelResult & { modelCalls: number }> {
  const ask = sampler(run, question);
  const first = await ask(1);
  const calling = Boolean(first.reply?.calls.length);
  const rule = calling ? aids.vote : { lead: Infinity, maxSamples: aids.samples, maxCalls: aids.samples };
  // A vote on a call leaves one call for the answer.
  const maxCalls = Math.min(rule?.maxCalls ?? 1, callsLeft - Number(calling));
  if (!first.reply || !rule || maxCalls <= 1) return { ...first, modelCalls: 1 };

  const counted = await vote({ ...rule, maxCalls }, async (turn) => {
    const result = turn === 1 ? first : await ask(turn);
    return { candidate: result, choice: result.reply && choiceOf(result.reply, calling), last: !result.reply };
  });
  await recordVote(run, question.key, question.node, counted);
  const ms = counted.candidates.reduce((sum, { ms }) => sum + ms, 0);
  return { ...counted.leader ?? first, ms, modelCalls: counted.candidates.length };
}

/** Asks the question again and again, each time as a step of its own, within the node's time. */
export function sampler(
  run: Run,
  question: Question,
): (turn: number, changed?: Partial<Question>) => Promise<ModelResult> {
  let { spentMs = 0 } = question;
  return async (turn, changed) => {
    const again = turn > 1 &&
      { key: keys.sample(question.key, turn), sample: parseInt(run.fingerprint([question.key, turn]), 36) >>> 1 };
    const result = await askModel(run, { ...question, ...changed, spentMs, ...again });
    spentMs += result.ms;
    return result;
  };
}

export function recordVote(run: Run, key: ModelKey, node: string, count: Tally<unknown>): Promise<void> {
  const { votes, candidates } = count;
  return run.steps.record(keys.vote(key), { type: "vote.finished", node, votes, calls: candidates.length });
}

/** Answers agree if they end on the same number, or else have the same words. */
export function gistOf(answer: string): string {
  return String(finalNumber(answer) ?? canonical(answer).toLowerCase().replace(/[\s\p{P}]+/gu, " ").trim());
}

function choiceOf({ text, calls, cutOff }: Reply, calling: boolean): string | undefined {
  if (cutOff || calls.some((call) => call.invalid) || calling !== calls.length > 0) return undefined;
  if (!calling) return gistOf(text);
  return JSON.stringify(calls.map(({ name, args }) => [name, Object.entries(args).sort(([a], [b]) => a < b ? -1 : 1)]));
}
