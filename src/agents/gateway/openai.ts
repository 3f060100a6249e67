import { type OpenAiCounts, openAiUsage } from "../../models/providers/usage.ts";
import { type Api, checkFields, type Meter, objectsIn, refuse } from "./api.ts";

const FIELDS = `model messages max_tokens max_completion_tokens stream stream_options tools tool_choice n stop seed user
  parallel_tool_calls response_format reasoning_effort verbosity temperature top_p frequency_penalty presence_penalty
  logit_bias logprobs top_logprobs metadata prompt_cache_key safety_identifier`;

export const openAiApi: Api = {
  check(body) {
    checkFields(body, FIELDS);
    if ((body.n ?? 1) !== 1) refuse("n set to", body.n);
    for (const { type } of objectsIn(body.tools)) if (type !== "function") refuse("a tool of the type", type);
    return objectsIn(body.messages).flatMap(({ content }) => objectsIn(content)).flatMap(({ type, image_url }) => {
      if (type === "text" || type === "refusal") return [];
      if (type !== "image_url") refuse("content of the type", type);
      // The server would fetch any other address.
      const url = String(objectsIn(image_url)[0]?.url ?? image_url);
      return url.startsWith("data:image/") ? [url] : refuse("an image from", url);
    });
  },

  maxTokens: (body) => body.max_completion_tokens ?? body.max_tokens,

  /** A server that imitates OpenAI may ignore the newer name of the limit, and OpenAI's newer models refuse the older. */
  bound: ({ max_tokens: _older, max_completion_tokens: _newer, ...body }, maxTokens, target) => ({
    ...body,
    ["official" in target && target.official ? "max_completion_tokens" : "max_tokens"]: maxTokens,
    ...body.stream ? { stream_options: { include_usage: true } } : {},
  }),

  headers: (own) => own,

  meter(body) {
    const asked = objectsIn(body.stream_options)[0]?.include_usage;
    const meter: Meter = {
      take(event) {
        meter.usage = openAiUsage(event.usage as OpenAiCounts | undefined) ?? meter.usage;
        // Code that did not ask for the counts does not expect an event with no choice.
        return Boolean(asked) || !event.usage || objectsIn(event.choices).length > 0;
      },
    };
    return meter;
  },

  errorBody: (status, message) => ({
    error: { message, type: status === 402 ? "insufficient_quota" : "invalid_request_error", code: null },
  }),
};
