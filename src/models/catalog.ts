/** Prices from @pydantic/genai-prices, for the models that our own table lacks. Its data is bundled, never fetched. */
import { calcPrice, type ModelPrice, type PriceOptions } from "@pydantic/genai-prices";
import { isHostedOnly, vendorId } from "./families.ts";
import type { Listing } from "./model.ts";

/** `id` is the name that the server at `url` knows. Undefined if the price is not known. */
export function findListing(id: string, url: URL): Listing | undefined {
  const atServer = lookUp(id, { providerApiUrl: url.href });
  // Anyone may serve an open model, at any price. A hosted one costs what its vendor asks.
  if (atServer || !isHostedOnly(id)) return atServer;
  return lookUp(id.replace(/^.*\//, "")) ?? lookUp(vendorId(id)) ?? lookUp(id, { providerId: "openrouter" });
}

function lookUp(id: string, options?: PriceOptions): Listing | undefined {
  const found = calcPrice({}, id, options);
  const { input_mtok: input, output_mtok: output, cache_read_mtok, cache_write_mtok } = found?.model_price ?? {};
  if (!found || !input) return undefined;
  const aboveTokens = typeof input === "object" ? input.tiers[0]?.start : undefined;
  return {
    price: {
      input: baseRate(input),
      output: baseRate(output),
      cache_read: baseRate(cache_read_mtok ?? input),
      cache_write: baseRate(cache_write_mtok ?? input),
    },
    contextWindow: found.model.context_window,
    surcharge: aboveTokens ? { aboveTokens, input: topFactor(input), output: topFactor(output) } : undefined,
  };
}

function baseRate(rate: ModelPrice[string]): number {
  return typeof rate === "object" ? rate.base : rate ?? 0;
}

/** How many times its base the dearest tier costs. */
function topFactor(rate: ModelPrice[string]): number {
  return typeof rate === "object" ? Math.max(1, ...rate.tiers.map(({ price }) => price / rate.base)) : 1;
}
