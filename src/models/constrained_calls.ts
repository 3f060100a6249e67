/** Tools for a model that has no support for them: each reply is one JSON object, held to a schema as it is written. */
import { exactObject, isObject, type JsonObject, parseJson } from "../base/json.ts";
import { type Message, type Reply, signature, type ToolSpec } from "../protocol/conversation.ts";
import { type Completion, type Model, type ModelRequest, toolCall } from "./model.ts";
import { objectSchema } from "./schema.ts";

export function withConstrainedCalls(model: Model): Model {
  async function complete(request: ModelRequest): Promise<Completion> {
    const { system, tools, messages, onProgress } = request;
    if (tools.length === 0) return model.complete(request);
    const { reply, usage } = await model.complete({
      ...request,
      system: `${system.trimEnd()}\n\n${instructions(tools)}`,
      messages: messages.map(asText),
      tools: [],
      schema: replySchema(tools),
      // The JSON is not shown, but the caller learns that the reply has begun.
      onProgress: (progress) => onProgress?.(progress.type === "text" ? { ...progress, text: "" } : progress),
    });
    return { reply: read(reply), usage };
  }

  return { info: model.info, complete };
}

function instructions(tools: ToolSpec[]): string {
  return [
    "The tools:",
    ...tools.map((tool) =>
      `- ${signature({ ...tool, parameters: objectSchema(tool.parameters) })}: ${tool.description}`
    ),
    'Reply with one JSON object: {"tool": "NAME", "args": {...}} to call a tool, or {"answer": "..."} when you are done.',
  ].join("\n");
}

function replySchema(tools: ToolSpec[]): JsonObject {
  const calls = tools.map(({ name, parameters }) =>
    exactObject({ tool: { type: "string", enum: [name] }, args: objectSchema(parameters) })
  );
  return { anyOf: [...calls, exactObject({ answer: { type: "string" } })] };
}

function asText(message: Message): Message {
  if (message.role === "user") return message;
  if (message.role === "tool") {
    return { role: "user", text: `${message.name} gave:\n${message.text}`, images: message.images };
  }
  const objects = message.calls.map(({ name, args }) => ({ tool: name, args }));
  const text = (objects.length > 0 ? objects : [{ answer: message.text }]).map((object) => JSON.stringify(object));
  return { role: "assistant", text: text.join("\n"), calls: [] };
}

/** What is not in the form is passed on as it is, since some servers ignore a schema. */
function read(reply: Reply): Reply {
  const object = reply.cutOff ? undefined : parseJson(reply.text);
  if (!isObject(object)) return reply;
  if (typeof object.tool === "string") return { text: "", calls: [toolCall(object.tool, object.args)] };
  return typeof object.answer === "string" ? { text: object.answer, calls: [] } : reply;
}
