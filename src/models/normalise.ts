import type { Reply, ToolSpec } from "../protocol/conversation.ts";
import { type Completion, type Model, ModelError, type ModelRequest } from "./model.ts";
import { rescueCalls } from "./rescue.ts";

const OPENING_TAG = /^\s*<(think|thinking|reasoning)>/;
const CLOSING_TAG = /<\/(think|thinking|reasoning)>/;

/** Corrects what servers without a parser let through: reasoning in the answer, and tool calls written as text. */
export function withNormalising(model: Model, { rewrite = true } = {}): Model {
  async function complete(request: ModelRequest): Promise<Completion> {
    const { reply: written, usage } = await model.complete(request);
    const reply = rewrite ? normalise(written, request.tools) : written;
    if (reply.text === "" && reply.calls.length === 0 && !reply.cutOff) {
      throw new ModelError("empty", `${model.info.spec} gave an empty reply. Try again, or choose another model.`);
    }
    return { reply, usage };
  }

  return { info: model.info, complete };
}

function normalise(reply: Reply, tools: ToolSpec[]): Reply {
  const text = stripReasoning(reply.text).trim();
  // In a cut-off reply, what looks like a whole call may be a piece of a larger one.
  if (reply.calls.length > 0 || reply.cutOff || tools.length === 0) return { ...reply, text };
  return { ...reply, ...rescueCalls(text, tools) };
}

function stripReasoning(text: string): string {
  const opening = OPENING_TAG.exec(text);
  if (opening) {
    const closingTag = `</${opening[1]}>`;
    const end = text.indexOf(closingTag);
    return end < 0 ? "" : text.slice(end + closingTag.length);
  }
  // Some templates put the opening tag in the prompt. An answer that only quotes a tag is left alone.
  const closing = CLOSING_TAG.exec(text);
  if (!closing) return text;
  const before = text.slice(0, closing.index);
  const inCode = before.split("`").length % 2 === 0;
  const quoted = before.includes(`<${closing[1]}>`) || inCode || endsInJsonString(before);
  return quoted ? text : text.slice(closing.index + closing[0].length);
}

/** A JSON string has no line breaks, so it is enough to count the quotes on the last line. */
function endsInJsonString(text: string): boolean {
  const line = text.slice(text.lastIndexOf("\n") + 1).replace(/\\./g, "");
  return /[{[]\s*"/.test(text) && line.split('"').length % 2 === 0;
}
