import { demand, demandKnownKeys, serveScript } from "./script.ts";

/** Texts are near each other when they have words of the same topic, and unrelated otherwise. */
const TOPICS = [/\b(car|vehicle|skoda)\b/i, /\b(dog|pet|beagle)\b/i, /\b(tea|drink)\b/i];

/** Embeds as Ollama and as OpenAI do. `models` gives each one's dimensions, and `inputs` keeps every text. */
export function fakeEmbedder(models = { mini: 16 }) {
  const inputs = [];
  const server = serveScript([], {
    errorBody: ({ message }) => ({ error: message }),
    async handle(request) {
      const route = `${request.method} ${new URL(request.url).pathname}`;
      if (route === "GET /api/tags") return Response.json({ models: Object.keys(models).map((name) => ({ name })) });
      demand(["POST /api/show", "POST /api/embed", "POST /v1/embeddings"].includes(route), "404 page not found", 404);
      const body = await request.json();
      const length = models[body.model];
      demand(length, `model '${body.model}' not found`, 404);
      if (route === "POST /api/show") return Response.json({ capabilities: ["embedding"] });

      const isOllama = route === "POST /api/embed";
      demandKnownKeys(body, ["model", "input", isOllama ? "truncate" : "encoding_format"]);
      demand(body.input.length > 0 && body.input.every((text) => text.length > 0), "input cannot be empty");
      inputs.push(...body.input);
      const embeddings = body.input.map((text) => {
        const topic = TOPICS.findIndex((words) => words.test(text));
        return Array.from({ length }, (_, i) => Number(i === (topic < 0 ? TOPICS.length + text.length % 13 : topic)));
      });
      const tokens = 10 * embeddings.length;
      if (isOllama) return Response.json({ embeddings, prompt_eval_count: tokens });
      const data = embeddings.map((embedding, index) => ({ index, embedding })).reverse();
      return Response.json({ data, usage: { prompt_tokens: tokens } });
    },
  });
  return { ...server, inputs, env: { OLLAMA_HOST: server.url } };
}
