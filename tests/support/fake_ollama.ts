import { decodeImage } from "./media.ts";
import { countTokens, demand, pieces, serveScript, subschemas } from "./script.ts";

const KEPT_KEYWORDS = ["type", "description", "enum", "items", "properties", "required", "anyOf"];

/** Most scripts play a loop of tools, so the default model reports a size that gets one, whatever its name says. */
const LOOP_MODEL = { name: "qwen3.5:4b", parameters: 9e9 };

/**
 * An Ollama server. `models` lists what is installed, each a name or { name, chat, tools, vision, thinking,
 * mlx, remote, parameters, window }.
 * A pull installs any name but those that begin with "missing", and is recorded in `pulls`. `routes` logs every request.
 */
export function fakeOllama(script, { models = [LOOP_MODEL] } = {}) {
  const installed = models.map(describe);
  const loaded = new Set();
  const pulls = [];
  const routes = [];
  const install = (model) => installed.push(describe(model));

  function find(name) {
    const model = installed.find((model) => model.name === tagged(name));
    demand(model, `model '${name}' not found`, 404);
    return model;
  }

  const server = serveScript(script, {
    errorBody: ({ message }) => ({ error: message }),
    async handle(request, { play, stream }) {
      const route = `${request.method} ${new URL(request.url).pathname}`;
      routes.push(route);
      const body = request.method === "POST" ? await request.json() : {};
      const lines = (objects, stall) =>
        stream("application/x-ndjson", objects.map((line) => `${JSON.stringify(line)}\n`), stall);
      if (route === "GET /api/tags") return Response.json({ models: installed.map(listing) });
      if (route === "GET /api/ps") return Response.json({ models: [...loaded].map(listing) });
      if (route === "POST /api/show") return Response.json(details(find(body.model)));
      if (route === "POST /api/pull") {
        const name = body.model ?? body.name;
        pulls.push(name);
        const manifest = { status: "pulling manifest" };
        if (name.startsWith("missing")) return lines([manifest, { error: "pull model manifest: file does not exist" }]);
        install(name);
        const layer = [0, 1.7e9, 3.4e9].map((completed) => ({
          status: "pulling 5f2a",
          digest: "sha256:5f2a",
          total: 3.4e9,
          completed,
        }));
        return lines([manifest, ...layer, { status: "writing manifest" }, { status: "success" }]);
      }
      demand(route === "POST /api/chat", "404 page not found", 404);
      const model = find(body.model);
      checkChat(body, model);
      loaded.add(model);
      const turn = await play({ ...neutral(body), body, headers: Object.fromEntries(request.headers) });
      // Unless it is told not to think, a small model thinks a short limit away.
      const thinksItAway = model.thinking && body.think !== false && body.options.num_predict < 2_000;
      if (thinksItAway) Object.assign(turn, { thinking: "Hm.", text: "", calls: [], cutOff: true });
      return lines([...turn.chunks ?? chunks(turn, body)], turn.ending === "stall");
    },
  });
  return { ...server, install, pulls, routes, env: { OLLAMA_HOST: server.url } };
}

const tagged = (name) => name.includes(":") ? name : `${name}:latest`;

function describe(given) {
  const model = typeof given === "string" ? { name: given } : given;
  const billions = Number(/:([\d.]+)b/.exec(model.name)?.[1] ?? 4);
  const defaults = { tools: true, remote: /[:-]cloud$/.test(model.name), parameters: billions * 1e9, window: 262_144 };
  return { ...defaults, ...model, name: tagged(model.name) };
}

const remoteFields = ({ name, remote }) => remote && { remote_host: "https://ollama.com:443", remote_model: name };
const listing = (model) => ({ name: model.name, model: model.name, ...remoteFields(model) });

const details = (model) => ({
  capabilities: [
    model.chat === false ? "embedding" : "completion",
    ...["tools", "vision", "thinking"].filter((name) => model[name]),
  ],
  details: { format: model.mlx ? "safetensors" : "gguf" },
  model_info: {
    "general.architecture": "qwen",
    "general.parameter_count": model.parameters,
    "qwen.context_length": model.window,
  },
  ...remoteFields(model),
});

/** Where the real server would silently lose something, this one rejects the request. */
function checkChat(body, model) {
  demand(body.stream !== false, "This fake only streams");
  demand(model.tools || !body.tools?.length, `${model.name} does not support tools`);
  demand(!body.format || !body.tools?.length, "format would keep the model from calling tools");
  demand(model.thinking || !body.think, `${model.name} does not support thinking`);
  demand(!body.format || !model.mlx, "the MLX runner ignores format");
  demand(!body.format || !model.remote, "cloud models ignore format");
  for (const schema of (body.tools ?? []).flatMap((tool) => subschemas(tool.function.parameters))) {
    demand(typeof schema === "object", "json: cannot unmarshal bool into Go struct field");
    for (const key of Object.keys(schema)) {
      demand(KEPT_KEYWORDS.includes(key), `${key} would be dropped from the schema`);
    }
  }
  for (const call of body.messages.flatMap((message) => message.tool_calls ?? [])) {
    demand(typeof call.function.arguments === "object", "json: cannot unmarshal string into Go struct field");
  }
  demand(body.truncate === false && body.shift === false, "a long prompt would be cut");
  const window = Math.min(body.options?.num_ctx ?? 4096, model.window);
  demand(
    model.vision || !body.messages.some(({ images }) => images),
    "this model is missing data required for image input",
    500,
  );
  const texts = body.messages.map(({ images: _, ...rest }) => rest);
  demand(countTokens([texts, body.tools]) <= window, "the input length exceeds the context length");
}

function neutral(body) {
  const toCall = ({ function: call }) => ({ name: call.name, args: call.arguments });
  return {
    model: body.model,
    system: body.messages.find(({ role }) => role === "system")?.content ?? "",
    messages: body.messages.filter(({ role }) => role !== "system").map(({ role, content, tool_calls }) => ({
      role,
      text: content,
      ...(tool_calls?.length > 0 && { calls: tool_calls.map(toCall) }),
    })),
    images: body.messages.flatMap(({ images = [] }) => images.map((data) => decodeImage(data))),
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    schema: body.format,
    maxTokens: body.options?.num_predict,
  };
}

function* chunks(turn, { model }) {
  const chunk = (message) => ({ model, message: { role: "assistant", content: "", ...message }, done: false });
  for (const thinking of pieces(turn.thinking)) yield chunk({ thinking });
  for (const content of pieces(turn.text)) yield chunk({ content });
  // Calls arrive whole or not at all.
  for (const [index, { name, args = {} }] of (turn.cutOff ? turn.calls.slice(0, -1) : turn.calls).entries()) {
    yield chunk({
      tool_calls: [{ id: `call_${crypto.randomUUID().slice(0, 8)}`, function: { index, name, arguments: args } }],
    });
  }
  if (turn.ending === "error") yield { error: turn.error ?? "Overloaded" };
  if (turn.ending) return;
  const counts = turn.usage && { prompt_eval_count: turn.usage.input, eval_count: turn.usage.output };
  yield { ...chunk({}), done: true, done_reason: turn.stop ?? (turn.cutOff ? "length" : "stop"), ...counts };
}
