import { decodeImage, PNG } from "./media.ts";
import { argumentText, demand, demandKnownKeys, pieces, serveScript, subschemas } from "./script.ts";

const FIELDS =
  "model messages stream stream_options max_tokens max_completion_tokens temperature seed tools tool_choice response_format " +
  "reasoning_effort";

/**
 * An OpenAI-compatible server. With `key: null` it takes no key. It has the habits of the service that its model is
 * from: GPT-5.6's rule on reasoning, Gemini 3's signatures and Mistral's lists of parts.
 */
export function fakeOpenAi(script, options = {}) {
  const { key = "sk-proj-fake0123456789abcdefghij", model = "gpt-4.1-mini", path = "/v1/chat/completions" } = options;
  const server = serveScript(script, {
    errorBody: ({ message, code, fields }) => ({
      error: { message, type: "invalid_request_error", code: code ?? null, ...fields },
    }),
    async handle(request, { play, stream }) {
      const { headers } = request;
      const { pathname } = new URL(request.url);
      if (pathname === "/v1/models") {
        return Response.json({ data: [model, ...options.models ?? []].map((id) => ({ id, object: "model" })) });
      }
      demand(request.method === "POST" && (pathname === path || pathname in MEDIA_ROUTES), "Unknown request URL", 404);
      const given = headers.get("authorization")?.replace("Bearer ", "");
      demand(!key || given === key, `Incorrect API key provided: ${given}`, 401);
      const isForm = pathname.endsWith("/transcriptions");
      const body = isForm ? Object.fromEntries(await request.formData()) : await request.json();
      demand([model, ...options.models ?? []].includes(body.model), `The model ${body.model} does not exist`, 404);
      if (pathname in MEDIA_ROUTES) return Response.json(await MEDIA_ROUTES[pathname](body, play));
      checkParameters(body);
      checkMessages(body.messages);
      checkFamily(body);
      const turn = await play({ ...neutral(body), body, headers: Object.fromEntries(headers) });
      if (!body.stream) return Response.json(whole(turn, body));
      const lines = [...turn.chunks ?? chunks(turn, body)].map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`);
      const done = turn.ending ? [] : ["data: [DONE]\n\n"];
      return stream("text/event-stream", [": keep-alive\n\n", ...lines, ...done], turn.ending === "stall");
    },
  });
  const env = { OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_MODEL: model, ...(key && { OPENAI_API_KEY: key }) };
  return { ...server, env };
}

/** A script gets `{ route, body }`, with a transcription's `file`. A turn may have `seconds`, `image` or a whole `json`. */
const MEDIA_ROUTES = {
  async "/v1/audio/transcriptions"(body, play) {
    demandKnownKeys(body, ["model", "file", "language", "prompt", "response_format"]);
    demand(/\.(flac|m4a|mp3|mp4|mpeg|mpga|oga|ogg|wav|webm)$/.test(body.file?.name), "Invalid file format");
    demand(body.file.size <= 25 * 2 ** 20, "Maximum content size limit exceeded", 413);
    const file = { name: body.file.name, bytes: Buffer.from(await body.file.arrayBuffer()) };
    const { text, seconds, json } = await play({ route: "transcribe", system: "", body, file });
    return json ?? { text, usage: seconds && { type: "duration", seconds } };
  },
  async "/v1/images/generations"(body, play) {
    const isGpt = body.model.startsWith("gpt-image");
    demandKnownKeys(body, ["model", "prompt", "n", "size", isGpt ? "output_format" : "response_format"]);
    demand(body.prompt, "Missing required parameter: 'prompt'");
    const { image = PNG, json } = await play({ route: "image", system: "", body });
    const inline = isGpt || body.response_format === "b64_json";
    return json ??
      { data: [inline ? { b64_json: Buffer.from(image).toString("base64") } : { url: "https://a.invalid/1" }] };
  },
};

const partsOf = (content) => Array.isArray(content) ? content : [{ type: "text", text: content ?? "" }];

function checkParameters(body) {
  demandKnownKeys(body, FIELDS.split(" "));
  demand(body.stream || !body.stream_options, "stream_options is only allowed when stream is true");
  const limit = body.max_tokens ?? body.max_completion_tokens ?? 1;
  demand(Number.isInteger(limit) && limit >= 1, "max_tokens: must be a positive integer");
  demand(body.tools?.length !== 0, "tools: empty array");
  demand(body.tools || !body.tool_choice, "tool_choice is only allowed when tools are specified");
  for (const { function: { name, parameters } } of body.tools ?? []) {
    demand(/^[\w-]{1,64}$/.test(name), "tools.function.name: does not match the pattern");
    demand(
      subschemas(parameters).every((part) => ![part?.type].flat().includes("array") || part.items),
      `Invalid schema for function '${name}': array schema missing items.`,
    );
    demand(parameters.type === "object" && parameters.properties, "parameters: must be an object with properties");
    demand(!parameters.anyOf && !parameters.oneOf && !parameters.allOf, "parameters: no union at the top level");
  }
  const format = body.response_format?.json_schema;
  demand(!format || format.name, "response_format.json_schema.name is required");
  for (const schema of format?.strict ? subschemas(format.schema) : []) {
    demand(!schema.oneOf, "oneOf is not permitted");
    if (schema.type !== "object") continue;
    demand(schema.additionalProperties === false, "additionalProperties must be false");
    demand(
      Object.keys(schema.properties).every((name) => schema.required?.includes(name)),
      "required must list every key",
    );
  }
}

const SIGNATURE = { google: { thought_signature: "c2lnbmVk" } };

function checkFamily({ model, tools, reasoning_effort: effort, messages }) {
  demand(!effort || !model.startsWith("gpt-4"), "Unrecognized request argument supplied: reasoning_effort");
  demand(
    !tools || effort === "none" || !/^gpt-(5\.6|6)/.test(model),
    `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. ` +
      "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
  );
  for (const { tool_calls: calls } of model.startsWith("gemini-3") ? messages : []) {
    const given = calls?.[0].extra_content?.google?.thought_signature;
    demand(
      !calls || [SIGNATURE.google.thought_signature, "skip_thought_signature_validator"].includes(given),
      "Function call is missing a thought_signature in functionCall parts.",
    );
  }
}

function checkMessages(messages) {
  demand(messages.length > 0, "messages: empty array");
  const unanswered = new Set();
  for (const { role, content, tool_calls: calls, tool_call_id: id } of messages) {
    demand(
      typeof content === "string" || calls || role === "user" && Array.isArray(content),
      "content: expected a string",
    );
    if (role === "tool") demand(unanswered.delete(id), "A tool message must answer a preceding tool call");
    else demand(unanswered.size === 0, "Each tool call must be followed by its tool message");
    demand(calls?.length !== 0, "tool_calls: empty array");
    for (const call of calls ?? []) {
      demand(
        call.id && typeof call.function.arguments === "string",
        "tool_calls: needs an id, and arguments as a string",
      );
      unanswered.add(call.id);
    }
  }
  demand(unanswered.size === 0, "Each tool call must be followed by its tool message");
}

function neutral(body) {
  const toCall = ({ function: call }) => ({ name: call.name, args: JSON.parse(call.arguments) });
  return {
    model: body.model,
    system: body.messages.find(({ role }) => role === "system")?.content ?? "",
    messages: body.messages.filter(({ role }) => role !== "system").map(({ role, content, tool_calls }) => ({
      role,
      text: partsOf(content).map(({ text = "" }) => text).join(""),
      ...(tool_calls && { calls: tool_calls.map(toCall) }),
    })),
    images: body.messages.flatMap(({ content }) => partsOf(content)).filter(({ type }) => type !== "text").map(
      (part) => {
        const [, mime, data] = /^data:(.+);base64,(.*)$/.exec(part.image_url?.url) ?? [];
        demand(part.type === "image_url" && data, "Invalid image URL");
        return decodeImage(data, mime);
      },
    ),
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    schema: body.response_format?.json_schema.schema,
    maxTokens: body.max_tokens ?? body.max_completion_tokens,
  };
}

/** A reply that is not streamed. */
function whole(turn, body) {
  const all = [...chunks(turn, { ...body, stream_options: { include_usage: true } })];
  const tool_calls = turn.calls.map((call, index) => (
    { id: `call_${index}`, type: "function", function: { name: call.name, arguments: argumentText(turn, call) } }
  ));
  const message = { role: "assistant", content: turn.text ?? null, ...(tool_calls.length > 0 && { tool_calls }) };
  const { finish_reason } = all.flatMap(({ choices }) => choices).at(-1);
  const choices = [{ index: 0, message, finish_reason }];
  return { object: "chat.completion", model: body.model, choices, usage: all.at(-1).usage };
}

function* chunks(turn, body) {
  const chunk = (delta, finish_reason = null) => ({ model: body.model, choices: [{ index: 0, delta, finish_reason }] });
  const { usage, calls } = turn;
  yield chunk({ role: "assistant", content: "" });
  const inParts = body.model.startsWith("magistral");
  const part = (text) => [{ type: "text", text }];
  for (const text of pieces(turn.thinking)) {
    yield chunk(inParts ? { content: [{ type: "thinking", thinking: part(text) }] } : { reasoning_content: text });
  }
  for (const text of pieces(turn.text)) yield chunk({ content: inParts ? part(text) : text });
  for (const [index, call] of calls.entries()) {
    const id = `call_${crypto.randomUUID().slice(0, 8)}`;
    const extra_content = index === 0 && body.model.startsWith("gemini-3") ? SIGNATURE : undefined;
    yield chunk({
      tool_calls: [{ index, id, extra_content, type: "function", function: { name: call.name, arguments: "" } }],
    });
    for (const piece of pieces(argumentText(turn, call))) {
      yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
    }
  }
  if (turn.ending === "error") yield { error: { message: turn.error ?? "Overloaded", code: 502 } };
  if (turn.ending) return;
  yield chunk({}, turn.stop ?? (turn.cutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop"));
  if (!usage || !body.stream_options?.include_usage) return;
  yield {
    choices: [],
    usage: {
      prompt_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
      completion_tokens: usage.output,
      ...turn.charge,
      prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    },
  };
}
