import type { Message } from "../protocol/conversation.ts";
import type { ModelRequest } from "./model.ts";
import { imagesOf } from "./pictures.ts";

type PromptParts = Pick<ModelRequest, "system" | "messages" | "tools">;

/**
 * About one token each: a short word or a piece of a long one, a digit, a little punctuation, a line's indentation,
 * or a letter of another script. Dividing the length by four would count a table of numbers at a third of its size.
 */
const PIECE = / ?[A-Z]?[a-z]{1,8}| ?[A-Z]{1,2}| ?[!-/:-@[-`{-~]{1,2}|\s{1,8}|[^]/g;

/** The marks that a chat template puts around a message. */
const MESSAGE_TOKENS = 6;
/** The instructions that a template adds when there are tools. */
const TOOL_USE_TOKENS = 150;
/** What a picture usually takes of the window. */
const IMAGE_TOKENS = 1_600;
/** A margin for the hidden text that a hosted provider adds. */
const HIDDEN_TOKENS = 500;

/** A conversation sends the same messages in every turn, and never changes one. So each is counted once. */
const counted = new WeakMap<object, number>();

export function countTokens(text: string): number {
  const pieces = new RegExp(PIECE);
  let count = 0;
  while (pieces.test(text)) count++;
  return count;
}

/** A realistic size of the prompt, for fitting it to a window. */
export function estimateTokens({ system, messages, tools }: PromptParts): number {
  const toolTokens = tools.length > 0 ? TOOL_USE_TOKENS + jsonTokens(tools) : 0;
  return messages.reduce(
    (sum, message) => sum + messageTokens(message),
    MESSAGE_TOKENS + countTokens(system) + toolTokens,
  );
}

/** A size that the prompt should not pass with any provider's tokenizer, for reserving money. */
export function overestimateTokens(request: PromptParts & Pick<ModelRequest, "schema">): number {
  // Earlier thinking is billed again as input, and only its signature shows how long it was.
  const unseen = [request.schema, ...request.messages.map((message) => message.role === "assistant" && message.raw)];
  return unseen.reduce<number>(
    (sum, json) => sum + (json ? jsonTokens(json) : 0),
    HIDDEN_TOKENS + 2 * estimateTokens(request),
  );
}

function jsonTokens(json: object): number {
  return counted.getOrInsertComputed(json, () => countTokens(JSON.stringify(json)));
}

export function messageTokens(message: Message): number {
  return counted.getOrInsertComputed(message, () => countMessage(message));
}

function countMessage(message: Message): number {
  const calls = message.role === "assistant" ? message.calls : [];
  return calls.reduce(
    (sum, { name, args }) => sum + MESSAGE_TOKENS + countTokens(JSON.stringify({ name, args })),
    MESSAGE_TOKENS + countTokens(message.text) + imagesOf(message).length * IMAGE_TOKENS,
  );
}
