import { createHash } from "node:crypto";
import { imageSize } from "image-size";
import { decodeImage } from "./media.ts";
import { argumentText, demand, demandKnownKeys, pieces, serveScript, subschemas } from "./script.ts";

const MODELS = /^claude-(haiku-(4-5|5-5)|sonnet-(4-6|5|5-5|5-6)|opus-(4-[5-8]|5|5-5|5-6)|fable-5(-[12])?)$/;
const FIELDS =
  "model messages max_tokens system tools tool_choice stream thinking output_config cache_control metadata";
const UNSUPPORTED = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength oneOf";
const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

/** Anthropic's Messages API. As on the real 5.x models, every reply begins with signed thinking. */
export function fakeAnthropic(script, { key = "sk-ant-api03-fake0123456789abcdefghij", retention = true } = {}) {
  const server = serveScript(script, {
    errorBody: ({ status, message, code }) => ({
      type: "error",
      error: { type: ERROR_TYPES[status] ?? "api_error", message, details: code && { error_code: code } },
    }),
    async handle(request, { play, stream }) {
      const { headers } = request;
      demand(request.method === "POST" && new URL(request.url).pathname === "/v1/messages", "Not found", 404);
      demand(headers.get("authorization") === `Bearer ${key}`, "invalid bearer token", 401);
      demand(headers.get("anthropic-version") === "2026-10-21", "anthropic-version: not a valid version");
      const body = await request.json();
      checkParameters(body);
      checkMessages(body);
      demand(
        retention || body.model !== "claude-opus-5-6",
        "In order to access this model, your organization or workspace must have data retention enabled.",
      );
      const turn = await play({ ...neutral(body), body, headers: Object.fromEntries(headers) });
      if (body.model === "claude-opus-5-5" && body.tools?.some(({ name }) => name === "think")) {
        Object.assign(turn, { text: "", calls: [], stop: "refusal", category: "reasoning_extraction" });
      }
      if (!body.stream) return Response.json(whole(turn, body));
      const lines = [...turn.chunks ?? events(turn, body)].map((event) =>
        `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`
      );
      return stream("text/event-stream", lines, turn.ending === "stall");
    },
  });
  return { ...server, env: { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: server.url } };
}

const blocksOf = (content = []) => typeof content === "string" ? [{ type: "text", text: content }] : content;
const ofType = (content, type) => blocksOf(content).filter((block) => block.type === type);
const imagesIn = (content) =>
  blocksOf(content).flatMap((block) => block.type === "image" ? [block] : imagesIn(block.content));
const textOf = (content) => ofType(content, "text").map(({ text }) => text).join("");

/** Covers the model, the system prompt, the tools and the earlier messages, but not the cache marks. */
function sign({ model, system, tools, messages }, count) {
  const prefix = JSON.stringify(
    [model, system, tools, messages.slice(0, count)],
    (key, value) => key === "cache_control" ? undefined : value,
  );
  return createHash("sha256").update(prefix).digest("base64");
}

function checkParameters(body) {
  demandKnownKeys(body, FIELDS.split(" "));
  demand(MODELS.test(body.model), `model: ${body.model}`, 404);
  demand(
    Number.isInteger(body.max_tokens) && body.max_tokens >= 1 && body.max_tokens <= 128_000,
    "max_tokens: out of range",
  );
  demand(body.thinking?.type !== "enabled", "thinking.type.enabled is not supported for this model");
  demand(!body.thinking || !body.model.endsWith("4-5"), "adaptive thinking is not supported on this model");
  demand(!["any", "tool"].includes(body.tool_choice?.type), "tool_choice: forced tool use is not supported");
  demand(
    (JSON.stringify(body).match(/"cache_control":/g) ?? []).length <= 4,
    "At most 4 blocks may have cache_control",
  );
  demand(!body.output_config?.effort || !body.model.includes("haiku-4"), "This model does not support effort");
  for (const [index, { name, input_schema: schema }] of (body.tools ?? []).entries()) {
    demand(
      subschemas(schema).flatMap((part) => Object.keys(part?.properties ?? {})).every((key) =>
        /^[\w.-]{1,64}$/.test(key)
      ),
      `tools.${index}.custom.input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'`,
    );
    demand(/^[\w-]{1,128}$/.test(name), "tools.name: does not match the pattern");
    demand(schema?.type === "object", "tools.input_schema.type: must be object");
    demand(!schema.anyOf && !schema.oneOf && !schema.allOf, "input_schema does not support a union at the top level");
  }
  const format = body.output_config?.format;
  for (const schema of format ? subschemas(format.schema) : []) {
    demand(schema.type || schema.anyOf || schema.enum || "const" in schema, "output_config: a schema has no type");
    demand(schema.type !== "object" || schema.additionalProperties === false, "additionalProperties must be false");
    for (const key of UNSUPPORTED.split(" ")) demand(!(key in schema), `output_config: ${key} is not supported`);
  }
}

function checkMessages(body) {
  const { messages } = body;
  demand(messages.at(-1)?.role === "user", "The conversation must end with a user message");
  for (
    const { text } of [body.system, ...messages.map(({ content }) => content)].flatMap((content) =>
      ofType(content, "text")
    )
  ) {
    demand(text.isWellFormed(), "The request body is not valid JSON: no low surrogate in string");
    demand(text.trim() !== "", "text content blocks must contain non-whitespace text");
  }
  for (const [index, { content }] of messages.entries()) {
    const blocks = blocksOf(content);
    demand(blocks.length > 0, `messages.${index}: content must not be empty`);
    demand(blocks.at(-1).type !== "thinking", `messages.${index}: the final block cannot be thinking`);
    for (const { signature } of ofType(content, "thinking")) {
      demand(
        signature === sign(body, index),
        `messages.${index}: this thinking block is bound to a different conversation`,
      );
    }
    const asked = ofType(messages[index - 1]?.content, "tool_use").map(({ id }) => id);
    const answered = ofType(content, "tool_result").map((block) => block.tool_use_id);
    demand(asked.every((id) => /^[\w-]+$/.test(id)), "tool_use.id: does not match the pattern");
    demand(
      asked.toSorted().join() === answered.toSorted().join(),
      `messages.${index}: each tool_use needs its tool_result`,
    );
    demand(
      blocks.slice(0, asked.length).every(({ type }) => type === "tool_result"),
      "tool_result blocks must come first",
    );
  }
}

function neutral(body) {
  const messages = body.messages.flatMap(({ role, content }) => {
    if (role === "user") {
      return blocksOf(content).filter(({ type }) => type !== "image").map((block) =>
        block.type === "tool_result" ? { role: "tool", text: textOf(block.content) } : { role, text: block.text }
      );
    }
    const calls = ofType(content, "tool_use").map(({ name, input }) => ({ name, args: input }));
    return { role, text: textOf(content), ...(calls.length > 0 && { calls }) };
  });
  return {
    model: body.model,
    system: textOf(body.system),
    messages,
    images: body.messages.flatMap(({ content }) => imagesIn(content)).map(({ source }) => {
      demand(source.type === "base64" && source.data.length <= 5 * 2 ** 20, "image exceeds 5 MB maximum");
      const bytes = decodeImage(source.data, source.media_type ?? "none");
      const { width, height } = imageSize(bytes);
      demand(
        Math.max(width, height) <= 8000,
        "At least one of the image dimensions exceed max allowed size: 8000 pixels",
      );
      return bytes;
    }),
    tools: (body.tools ?? []).map(({ name }) => name),
    schema: body.output_config?.format?.schema,
    maxTokens: body.max_tokens,
  };
}

/** A reply that is not streamed. The 4.x models think only when they are asked to. */
function whole(turn, body) {
  const all = [...events(turn, body)];
  const content = all.filter(({ type }) => type === "content_block_start").map(({ index, content_block: block }) => {
    const joined = (field) => all.map((event) => event.index === index && event.delta?.[field] || "").join("");
    if (block.type === "tool_use") return { ...block, input: JSON.parse(joined("partial_json")) };
    if (block.type === "text") return { ...block, text: joined("text") };
    return { ...block, thinking: joined("thinking"), signature: joined("signature") };
  }).filter(({ type }) => type !== "thinking" || body.thinking || !/-4-\d$/.test(body.model));
  const [{ message }, { delta, usage }] = [all[0], all.at(-2)];
  return { type: "message", ...message, ...delta, content, usage: usage && { ...message.usage, ...usage } };
}

function* events(turn, body) {
  const { usage, calls } = turn;
  const counts = usage
    ? {
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cacheRead || null,
      cache_creation_input_tokens: usage.cacheWrite || null,
      output_tokens: 1,
    }
    : undefined;
  yield {
    type: "message_start",
    message: { id: "msg_1", role: "assistant", model: body.model, content: [], usage: counts },
  };
  yield { type: "ping" };
  const thinking = [
    ...pieces(body.thinking?.display === "summarized" ? turn.thinking : "").map((thinking) => ({
      type: "thinking_delta",
      thinking,
    })),
    { type: "signature_delta", signature: sign(body, body.messages.length) },
  ];
  const blocks = [
    [{ type: "thinking", thinking: "", signature: "" }, thinking],
    ...(turn.text
      ? [[{ type: "text", text: "" }, pieces(turn.text).map((text) => ({ type: "text_delta", text }))]]
      : []),
    ...calls.map((call) => [
      { type: "tool_use", id: `toolu_${crypto.randomUUID().slice(0, 8)}`, name: call.name, input: {} },
      pieces(argumentText(turn, call)).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    ]),
  ];
  for (const [index, [content_block, deltas]] of blocks.entries()) {
    yield { type: "content_block_start", index, content_block };
    for (const delta of deltas) yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index };
  }
  if (turn.ending === "error") {
    yield { type: "error", error: { type: "overloaded_error", message: turn.error ?? "Overloaded" } };
  }
  if (turn.ending) return;
  const stop_reason = turn.stop ?? (turn.cutOff ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn");
  yield {
    type: "message_delta",
    delta: { stop_reason, stop_details: turn.category && { category: turn.category } },
    usage: usage ? { output_tokens: usage.output } : undefined,
  };
  yield { type: "message_stop" };
}
