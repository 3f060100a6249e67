/** The conversation that a follow-up goes on with, rebuilt from the journals of the runs before it. */
import { paragraphs } from "../../../base/text.ts";
import { describeExchange } from "../../../context/context.ts";
import { type EarlierRun, remarksOn } from "../../../context/earlier_runs.ts";
import type { LoadedSkills } from "../../../instructions/loaded_skills.ts";
import { countTokens } from "../../../models/tokens.ts";
import type { Reply } from "../../../protocol/conversation.ts";
import type { Entry, ModelSize } from "../../../protocol/events.ts";
import { isTurn, keys, type ModelKey } from "../../../protocol/keys.ts";
import { titleOf } from "../../../protocol/run_view.ts";
import type { KeptMessage } from "../../../run/fit_messages.ts";
import type { Run } from "../../../run/run.ts";
import { addedByUser } from "../../../run/steering.ts";
import { markIfUntrusted } from "../../../run/untrusted.ts";
import { compacted } from "./compaction.ts";
import { toolMessage } from "./tool_report.ts";

/** A chat can go on for ever, so only this share of a prompt is set aside for the user's words in earlier runs. */
const KEPT_SHARE = 0.25;

export function historyOf(run: Run, earlier: EarlierRun[], model: ModelSize, skills: LoadedSkills): KeptMessage[] {
  const keeps = keptOf(earlier, KEPT_SHARE * model.promptTokens);
  const said = (text: string, words: string): KeptMessage => (
    { role: "user", text, keep: keeps.has(words) ? words : undefined }
  );
  let messages: KeptMessage[] = [];
  for (const { view, entries } of earlier) {
    const steps = new Map(entries.map((entry) => [entry.key, entry]));
    const context = steps.get(keys.context);
    const material = context?.type === "workspace.surveyed" && context.material;
    const task = taskLine({ view, entries });
    messages.push(said(paragraphs(...view.request.chat?.earlier.map(describeExchange) ?? [], material, task), task));
    for (const entry of entries) {
      if (entry.type === "message.sent") messages.push(said(addedByUser([entry.text]), addedByUser([entry.text])));
      if (entry.type === "conversation.compacted") messages = compacted(messages, entry, model.promptTokens);
      if (entry.type === "model.finished" && entry.reply && isTurn(entry.key)) {
        messages.push(...turnOf(run, model, skills, entry.key, entry.reply, steps));
      }
    }
    const answer = view.stop?.answer;
    // An answer that no turn gave is a tool's output, or a closing report.
    if (answer && answer !== messages.at(-1)?.text) {
      messages.push({ role: "assistant", text: markIfUntrusted(view, answer), calls: [] });
    }
    for (const text of remarksOn(view)) messages.push({ role: "user", text });
  }
  // The settings may have gained a secret since.
  return run.service.redactor.value(messages);
}

function taskLine({ view }: EarlierRun): string {
  return `Earlier task: ${titleOf(view)}`;
}

/** The user's latest words, as many as fit. */
function keptOf(earlier: EarlierRun[], tokens: number): Set<string> {
  const words = earlier.flatMap((run) => [taskLine(run), ...run.view.messages.map((text) => addedByUser([text]))]);
  return new Set(words.toReversed().filter((text) => (tokens -= countTokens(text)) >= 0));
}

/** A turn with the results of its calls. It has no thinking, which was signed against another conversation. */
function turnOf(
  run: Run,
  model: ModelSize,
  skills: LoadedSkills,
  turn: ModelKey,
  reply: Reply,
  steps: Map<string | undefined, Entry>,
): KeptMessage[] {
  const made = reply.calls.flatMap((written, index) => {
    const key = keys.call(turn, index + 1);
    const [result, intent] = [steps.get(key), steps.get(keys.intent(key, 1))];
    if (result?.type !== "tool.finished") return [];
    // After a vote, the call that was made may be that of another reply.
    const voted = steps.has(keys.vote(turn)) && intent?.type === "tool.started";
    return [{ call: voted ? { ...written, name: intent.tool, args: intent.args } : written, result }];
  });
  if (!reply.text && made.length === 0) return [];
  return [
    { role: "assistant", text: reply.text, calls: made.map(({ call }) => call) },
    ...made.map(({ call, result }) => {
      const message = toolMessage(run, { model }, call, result);
      return { ...message, keep: message.keep ?? skills.keep(result, message.text) };
    }),
  ];
}
