/** Converts each API's token counts to `Usage`. A count that makes no sense is taken as missing. */
import * as z from "zod";
import { JITLESS } from "../../base/json.ts";
import type { Usage } from "../../protocol/cost.ts";
import type { ReportedUsage } from "../model.ts";

export const TokenCount = z.number().nonnegative().optional().catch(undefined);
const Amount = TokenCount;
const XAI_TICKS_PER_USD = 1e10;

const AnthropicCounts = z.object({
  input_tokens: TokenCount,
  output_tokens: TokenCount,
  cache_read_input_tokens: TokenCount,
  cache_creation_input_tokens: TokenCount,
});

const OpenAiCounts = z.object({
  prompt_tokens: z.number().positive(),
  completion_tokens: z.number().nonnegative(),
  total_tokens: TokenCount,
  prompt_tokens_details: z.object({ cached_tokens: TokenCount, cache_write_tokens: TokenCount }).nullish().catch(null),
  prompt_cache_hit_tokens: TokenCount,
});

/** The fields of OpenRouter, Perplexity and xAI. */
const Charged = z.object({
  cost: z.union([z.object({ total_cost: Amount }).transform(({ total_cost }) => total_cost), Amount]).optional(),
  cost_in_usd_ticks: Amount,
  is_byok: z.boolean().catch(false),
  cost_details: z.object({ upstream_inference_cost: Amount }).nullish().catch(null),
});

/** Counts are running totals, and an event leaves out those that it does not change. */
export function anthropicUsage(reported: unknown, earlier?: Usage): ReportedUsage {
  const counts = AnthropicCounts.safeParse(reported, JITLESS).data;
  return {
    input: counts?.input_tokens ?? earlier?.input ?? 0,
    output: counts?.output_tokens ?? earlier?.output ?? 0,
    cacheRead: counts?.cache_read_input_tokens ?? earlier?.cacheRead ?? 0,
    cacheWrite: counts?.cache_creation_input_tokens ?? earlier?.cacheWrite ?? 0,
    ...chargeIn(reported),
  };
}

/** The prompt's count includes its cached tokens here, and must not in ours. */
export function openAiUsage(reported: unknown): ReportedUsage | undefined {
  const counts = reported ? OpenAiCounts.safeParse(reported, JITLESS).data : undefined;
  if (!counts) return undefined;
  const cacheRead = counts.prompt_tokens_details?.cached_tokens ?? counts.prompt_cache_hit_tokens ?? 0;
  const cacheWrite = counts.prompt_tokens_details?.cache_write_tokens ?? 0;
  const input = Math.max(0, counts.prompt_tokens - cacheRead - cacheWrite);
  // Some servers count thinking only in the total.
  const output = Math.max(counts.completion_tokens, (counts.total_tokens ?? 0) - counts.prompt_tokens);
  return { input, output, cacheRead, cacheWrite, ...chargeIn(reported) };
}

function chargeIn(reported: unknown): { usd: number } | undefined {
  const { cost, cost_in_usd_ticks: ticks, is_byok, cost_details } = Charged.safeParse(reported, JITLESS).data ?? {};
  if (ticks !== undefined) return { usd: ticks / XAI_TICKS_PER_USD };
  if (cost === undefined) return undefined;
  if (!is_byok) return { usd: cost };
  // With the user's own key, `cost` is only the gateway's fee. The vendor bills the rest.
  const upstream = cost_details?.upstream_inference_cost;
  return upstream === undefined ? undefined : { usd: cost + upstream };
}
