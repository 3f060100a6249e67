/** Asks a model about a conversation that it cannot be sent whole, by giving it a shortened transcript. */
import { BudgetError } from "../../../base/errors.ts";
import { excerpt } from "../../../base/text.ts";
import { countTokens } from "../../../models/tokens.ts";
import type { Message } from "../../../protocol/conversation.ts";
import { keys, type ModelKey } from "../../../protocol/keys.ts";
import { askModel, type Question, userMessage } from "../../../run/ask_model.ts";
import type { Run } from "../../../run/run.ts";
import { hasReadUntrusted, markUntrusted } from "../../../run/untrusted.ts";
import PROMPT from "./summary.txt" with { type: "text" };

export const CLOSING_REQUEST = "Call no more tools. Report to the user what is done, what is not, and what to do next.";

const LEAST_CHARS = 200;
const BUDGET_TRANSCRIPT_TOKENS = 3000;

/** Returns nothing if the model gave no summary. `tokens` bounds the transcript. */
export async function summarise(
  run: Run,
  turn: Question,
  messages: Message[],
  tokens: number,
): Promise<string | undefined> {
  const text = `${transcriptOf(messages, tokens)}\n\nWrite the summary.`;
  const summary = run.service.redactor.text(await askAbout(run, turn, keys.summary(turn.key), text));
  if (!summary) return undefined;
  // A summary must not turn untrusted text into the model's own word.
  return hasReadUntrusted(run.steps.entries) ? markUntrusted(summary) : summary;
}

/** The money that is too little for another turn often pays for a report on a short transcript. */
export async function reportAtBudget(run: Run, turn: Question, error: BudgetError): Promise<void> {
  if (turn.messages.reduce((sum, { text }) => sum + countTokens(text), 0) < BUDGET_TRANSCRIPT_TOKENS) return;
  if (turn.messages.at(-1)?.role !== "tool") return;
  const text = `${transcriptOf(turn.messages, BUDGET_TRANSCRIPT_TOKENS)}\n\nThe budget is spent. ${CLOSING_REQUEST}`;
  try {
    error.report = await askAbout(run, turn, keys.budgetReport(turn.key), text) || undefined;
  } catch (another) {
    if (!(another instanceof BudgetError)) throw another;
  }
}

async function askAbout(
  run: Run,
  { role, stage, node, profile }: Question,
  key: ModelKey,
  text: string,
): Promise<string> {
  const messages = [userMessage(run, text)];
  const { reply } = await askModel(run, { key, role, stage, node, profile, system: PROMPT, messages });
  return reply?.text ?? "";
}

/** Tools' outputs are cut first, since the first message may hold the summary of all that came before. */
function transcriptOf(messages: Message[], tokens: number): string {
  const lines = messages.map(lineOf);
  let text = lines.join("\n\n");
  let chars = lines.reduce((longest, line) => Math.max(longest, line.length), 0);
  while (countTokens(text) > tokens && (chars = Math.floor(chars / 2)) >= LEAST_CHARS) {
    text = lines.map((line, index) => messages[index]?.role === "user" ? line : excerpt(line, chars)).join("\n\n");
  }
  const counted = countTokens(text);
  return counted > tokens ? excerpt(text, Math.floor(text.length * tokens / counted)) : text;
}

function lineOf(message: Message): string {
  if (message.role === "user") return `User: ${message.text}`;
  if (message.role === "tool") return `Result of ${message.name}: ${message.text}`;
  return [`Agent: ${message.text}`, ...message.calls.map(({ name, args }) => `${name} ${JSON.stringify(args)}`)].join(
    "\n",
  );
}
