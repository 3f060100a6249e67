/** Each API's token counts as ours. */
import type { Usage } from "../../protocol/cost.ts";

export interface AnthropicCounts {
  input_tokens?: number | null;
  output_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
}

export interface OpenAiCounts {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
  prompt_cache_hit_tokens?: number;
}

/** Counts are running totals, and an event leaves out those that it does not change. */
export function anthropicUsage(counts: AnthropicCounts | undefined, earlier?: Usage): Usage {
  return {
    input: counts?.input_tokens ?? earlier?.input ?? 0,
    output: counts?.output_tokens ?? earlier?.output ?? 0,
    cacheRead: counts?.cache_read_input_tokens ?? earlier?.cacheRead ?? 0,
    cacheWrite: counts?.cache_creation_input_tokens ?? earlier?.cacheWrite ?? 0,
  };
}

/** The prompt's count includes its cached tokens here, and must not in ours. */
export function openAiUsage(counts: OpenAiCounts | undefined): Usage | undefined {
  if (!counts?.prompt_tokens || typeof counts.completion_tokens !== "number") return undefined;
  const cacheRead = counts.prompt_tokens_details?.cached_tokens ?? counts.prompt_cache_hit_tokens ?? 0;
  const cacheWrite = counts.prompt_tokens_details?.cache_write_tokens ?? 0;
  const input = Math.max(0, counts.prompt_tokens - cacheRead - cacheWrite);
  return { input, output: counts.completion_tokens, cacheRead, cacheWrite };
}
