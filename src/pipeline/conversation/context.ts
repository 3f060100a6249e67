import { ModelError, type ModelInfo, type ModelRequest } from "../../models/model.ts";
import { estimateTokens } from "../../models/tokens.ts";
import type { Message } from "../../protocol/conversation.ts";
import type { Run } from "../run.ts";

type Prompt = Pick<ModelRequest, "system" | "messages" | "tools">;

/**
 * The messages that fit the model's window and the user's limits. The first, which holds the goal, always stays. Old
 * turns go whole, so that no call is parted from its result.
 */
export function fitMessages(prompt: Prompt, info: ModelInfo, { view, core }: Pick<Run, "view" | "core">): Message[] {
  const maxTurns = view.request.maxTurns ?? core.settings.max_turns ?? Infinity;
  const maxChars = view.request.maxMessageChars ?? core.settings.max_message_chars ?? Infinity;
  const room = info.contextWindow - info.maxTokens;
  const [goal, ...rest] = prompt.messages;
  const turnStarts = rest.flatMap((message, index) => message.role === "assistant" ? [index] : []);
  const fitsWindow = (messages: Message[]): boolean => estimateTokens({ ...prompt, messages }) <= room;

  let messages = prompt.messages;
  for (let dropped = 1; goal && dropped < turnStarts.length; dropped++) {
    const turns = turnStarts.length - dropped + 1;
    if (turns <= maxTurns && charsIn(messages) <= maxChars && fitsWindow(messages)) break;
    // Thinking is signed against all that came before it, so none of it survives a trim.
    const kept = rest.slice(turnStarts[dropped]).map((message) => ({ ...message, raw: undefined }));
    messages = [{ role: "user", text: `${goal.text}\n\n(Your oldest steps are no longer shown.)` }, ...kept];
  }
  if (fitsWindow(messages)) return messages;
  throw new ModelError(
    "overflow",
    `The prompt is about ${estimateTokens({ ...prompt, messages })} tokens, and ${info.spec} has room for ${room}. ` +
      "Pass less text, use {{id.file}} for a large output, or raise the model's context_window.",
  );
}

function charsIn(messages: Message[]): number {
  const size = (message: Message): number =>
    message.text.length + (message.role === "assistant" ? JSON.stringify(message.calls).length : 0);
  return messages.reduce((sum, message) => sum + size(message), 0);
}
