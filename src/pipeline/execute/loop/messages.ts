import { estimateTokens, messageTokens } from "../../../models/tokens.ts";
import type { ToolSpec } from "../../../protocol/conversation.ts";
import type { KeptMessage } from "../../../run/fit_messages.ts";
import type { Run } from "../../../run/run.ts";

/** A list of messages that only grows. Its size and digest are kept up to date, so that a turn never reads it all. */
export class Messages {
  readonly list: KeptMessage[] = [];
  /** Of the whole prompt. */
  tokens: number;
  /** Of all that a model would be sent. */
  digest: string;

  constructor(private readonly run: Run, system: string, tools: ToolSpec[], first: KeptMessage[] = []) {
    this.tokens = estimateTokens({ system, tools, messages: [] });
    this.digest = run.fingerprint([system, tools]);
    for (const message of first) this.add(message);
  }

  add(message: KeptMessage): void {
    this.list.push(message);
    this.tokens += messageTokens(message);
    const rest = message.role === "assistant" ? [message.calls, Boolean(message.raw)] : message.images?.length;
    this.digest = this.run.fingerprint([this.digest, message.text, rest]);
  }
}
