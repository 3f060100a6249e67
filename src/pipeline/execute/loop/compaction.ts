/** Near the window, a summary takes the place of a conversation's older turns. What the user said stays word for word. */
import { excerpt, paragraphs } from "../../../base/text.ts";
import { messageTokens } from "../../../models/tokens.ts";
import type { EventOf } from "../../../protocol/events.ts";
import { keys } from "../../../protocol/keys.ts";
import type { Question } from "../../../run/ask_model.ts";
import { type KeptMessage, keptWords, turnStarts } from "../../../run/fit_messages.ts";
import type { Run } from "../../../run/run.ts";
import { summarise } from "./summary.ts";

export type Compaction = EventOf<"conversation.compacted">;

/** Shares of the most tokens that a prompt may have. The margin allows for a tokenizer that counts more than we do. */
const SHARE = { full: 0.8, recentTurns: 0.2, oneTurn: 0.5, transcript: 0.6 };
const LEAST_CHARS = 100;

/**
 * The compaction that comes before this turn, if there is one. `most` is the most tokens that the prompt may have. If
 * the user has `asked` for it, only the last turn is kept.
 */
export async function compactionBefore(
  run: Run,
  turn: Question & { node: string },
  { tokens, most, asked }: { tokens: number; most: number; asked: boolean },
): Promise<Compaction | undefined> {
  const { steps } = run;
  const key = keys.compaction(turn.key);
  const recorded = await steps.recall(key);
  // A turn that is in the journal must be rebuilt with just what it had then.
  if (recorded || steps.replaying || steps.peek(turn.key)) return recorded;
  if (!asked && tokens <= SHARE.full * most) return undefined;

  const starts = turnStarts(turn.messages);
  if (starts.length === 0) return undefined;
  const keptTurns = asked ? 1 : recentTurns(turn.messages, SHARE.recentTurns * most);
  const older = turn.messages.slice(0, starts.at(-keptTurns));
  const summary = keptTurns === starts.length ? "" : await summarise(run, turn, older, SHARE.transcript * most);
  // If the model could not be asked, the next turn tries again. Nothing is given up for good meanwhile.
  if (summary === undefined) return undefined;
  return steps.step(key, () => ({ type: "conversation.compacted", node: turn.node, summary, keptTurns }));
}

/** The messages after the compaction. Whole turns are kept, so that no call is parted from its result. */
export function compacted(messages: KeptMessage[], { summary, keptTurns }: Compaction, most: number): KeptMessage[] {
  const start = turnStarts(messages).slice(-keptTurns)[0] ?? messages.length;
  const older = messages.slice(0, start);
  const keep = keptWords(older);
  const text = paragraphs(keep, `Your earlier steps are no longer shown. This is your summary of them:\n${summary}`);
  return [
    ...summary ? [{ role: "user", text, keep } as const] : older,
    ...shortened(messages.slice(start), SHARE.oneTurn * most),
  ];
}

/** How many of the last turns fit. The very last is kept whatever its size. */
function recentTurns(messages: KeptMessage[], tokens: number): number {
  let turns = 0;
  for (const message of messages.toReversed()) {
    if ((tokens -= messageTokens(message)) < 0) break;
    if (message.role === "assistant") turns++;
  }
  return Math.max(1, turns);
}

/** Cuts the middle out of the longest texts until the messages fit. No thinking is left, since its prefix is gone. */
function shortened(messages: KeptMessage[], tokens: number): KeptMessage[] {
  let result: KeptMessage[] = messages.map((message) =>
    message.role === "assistant" ? { ...message, raw: undefined } : message
  );
  let chars = result.reduce((longest, message) => Math.max(longest, JSON.stringify(message).length), 0);
  while (chars > LEAST_CHARS && result.reduce((sum, message) => sum + messageTokens(message), 0) > tokens) {
    chars = Math.floor(0.75 * chars);
    result = messages.map((message) => cut(message, chars));
  }
  return result;
}

function cut(message: KeptMessage, chars: number): KeptMessage {
  const text = message.keep ? message.text : excerpt(message.text, chars);
  if (message.role !== "assistant") {
    return { ...message, text, images: chars > 2 * LEAST_CHARS ? message.images : undefined };
  }
  const cutValue = (_name: string, value: unknown): unknown =>
    typeof value === "string" ? excerpt(value, chars) : value;
  const calls = message.calls.map((call) => ({ ...call, args: JSON.parse(JSON.stringify(call.args, cutValue)) }));
  return { ...message, text, calls, raw: undefined };
}
