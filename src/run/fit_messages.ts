import { paragraphs } from "../base/text.ts";
import { ModelError, type ModelInfo, type ModelRequest } from "../models/model.ts";
import { estimateTokens } from "../models/tokens.ts";
import type { Message } from "../protocol/conversation.ts";
import type { Run } from "./run.ts";

type Prompt = Pick<ModelRequest, "system" | "messages" | "tools">;

/** `keep` holds the user's own words in it, which stay when the message is dropped or summarised. */
export type KeptMessage = Message & { keep?: string };

/**
 * The messages that fit the user's limits and the model's window. A loop compacts before it comes to the window. Old
 * turns go whole, so that no call is parted from its result. The goal and the user's words stay.
 */
export function fitMessages(prompt: Prompt, info: ModelInfo, { options, service }: Run): Message[] {
  const maxTurns = options.maxTurns ?? service.settings.max_turns ?? Infinity;
  const maxChars = options.maxMessageChars ?? service.settings.max_message_chars ?? Infinity;
  const available = info.contextWindow - info.maxTokens;
  const [first = 0, ...later] = turnStarts(prompt.messages);
  const goal = prompt.messages.slice(0, first).map(({ text }) => text);
  const tokensOf = (messages: Message[]): number => estimateTokens({ ...prompt, messages });
  const fits = (messages: Message[]): boolean =>
    (maxChars === Infinity || charsIn(messages) <= maxChars) && tokensOf(messages) <= available;
  const from = (start: number): Message[] => {
    const words = keptWords(prompt.messages.slice(first, start));
    const text = paragraphs(...goal, words, "(Your oldest steps are no longer shown.)");
    return [{ role: "user", text }, ...prompt.messages.slice(start)];
  };

  if (later.length === 0 || later.length < maxTurns && fits(prompt.messages)) return checked(prompt.messages);
  const start = later.slice(-maxTurns).find((start) => fits(from(start))) ?? later.at(-1) as number;
  // Thinking is signed against all that came before it, so none of it survives a trim.
  return checked(from(start)).map((message) => ({ ...message, raw: undefined }));

  function checked(messages: Message[]): Message[] {
    const tokens = tokensOf(messages);
    if (tokens <= available) return messages;
    throw new ModelError(
      "overflow",
      `The prompt is about ${tokens} tokens, and ${info.spec} has room for ${available}. ` +
        "Pass less text, use {{id.file}} for a large output, or raise the model's context_window.",
    );
  }
}

/** The index of each of the model's turns. */
export function turnStarts(messages: Message[]): number[] {
  return messages.flatMap((message, index) => message.role === "assistant" ? [index] : []);
}

export function keptWords(messages: KeptMessage[]): string {
  return paragraphs(...messages.map(({ keep }) => keep));
}

function charsIn(messages: Message[]): number {
  const size = (message: Message): number =>
    message.text.length + (message.role === "assistant" ? JSON.stringify(message.calls).length : 0);
  return messages.reduce((sum, message) => sum + size(message), 0);
}
