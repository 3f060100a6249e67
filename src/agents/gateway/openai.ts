import { openAiUsage } from "../../models/providers/usage.ts";
import { checkFields, type ModelApi, objectsIn, refuse } from "./api.ts";

const FIELDS = `model messages max_tokens max_completion_tokens stream stream_options tools tool_choice n stop seed user
  parallel_tool_calls response_format reasoning_effort verbosity temperature top_p frequency_penalty presence_penalty
  logit_bias logprobs top_logprobs metadata prompt_cache_key safety_identifier`.split(/\s+/);

export const openAiApi: ModelApi = {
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
  limit: ({ max_tokens: _older, max_completion_tokens: _newer, ...body }, maxTokens, target) => ({
    ...body,
    ["official" in target && target.official ? "max_completion_tokens" : "max_tokens"]: maxTokens,
    ...body.stream ? { stream_options: { include_usage: true } } : {},
  }),

  headers: (ours) => ours,

  meter(body) {
    const wantsUsage = objectsIn(body.stream_options)[0]?.include_usage;
    return {
      take(event) {
        this.usage = openAiUsage(event.usage) ?? this.usage;
        // Code that did not ask for the counts does not expect an event with no choice.
        return Boolean(wantsUsage) || !event.usage || objectsIn(event.choices).length > 0;
      },
    };
  },

  errorBody: (status, message) => ({
    error: { message, type: status === 402 ? "insufficient_quota" : "invalid_request_error", code: null },
  }),
};
