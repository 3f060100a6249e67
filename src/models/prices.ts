import type { ModelChoice, Price } from "../config/settings.ts";
import type { Usage } from "../protocol/cost.ts";
import { familySees, familyThinks, parametersInName, vendorId } from "./families.ts";
import type { Listing, ModelInfo } from "./model.ts";
import type { ModelTarget } from "./providers/endpoint.ts";

/** The output limit of a call, unless the window is too small for it. */
const DEFAULT_MAX_TOKENS = 16_000;

const TINY_PARAMETERS = 2e9;
/** A model that is sold as 4B may have up to five billion. */
const TINY_LOCAL_PARAMETERS = 5e9;
const SMALL_PARAMETERS = 12e9;

const FREE: Price = { input: 0, output: 0 };
/** The highest rates in the table below. */
const HIGH_GUESS: Price = { input: 10, output: 50 };

interface PriceListing extends Listing {
  ids: string[];
}

type Rates = [input: number, output: number, cacheRead: number, cacheWrite: number];

function listing(
  prefix: string,
): (ids: string, rates: Rates, window: number, surcharge?: PriceListing["surcharge"]) => PriceListing {
  return (ids, [input, output, cache_read, cache_write], contextWindow, surcharge) => ({
    ids: ids.split(" ").map((id) => prefix + id),
    price: { input, output, cache_read, cache_write },
    contextWindow,
    surcharge,
  });
}

const claude = listing("claude-");
const openAi = listing("");
const LONG_GPT = { aboveTokens: 272_000, input: 2, output: 1.5 };

/**
 * USD per million tokens, as of December 2026. Claude's cache writes are those that last five minutes. The common
 * models are here because the catalog is slow to load, and lacks the newest.
 */
const LISTINGS = [
  claude("haiku-5-5", [0.1, 0.5, 0.01, 0.125], 1_000_000, { aboveTokens: 100_000, input: 5, output: 5 }),
  claude("haiku-4-5", [1, 5, 0.1, 1.25], 200_000),
  claude("sonnet-5-6 sonnet-5-5", [2, 10, 0.1, 2.5], 1_000_000),
  claude("sonnet-5", [2, 10, 0.2, 2.5], 1_000_000),
  claude("sonnet-4-6", [3, 15, 0.3, 3.75], 200_000),
  claude("opus-5-6 opus-5-5", [4, 20, 0.2, 5], 1_000_000),
  claude("opus-5", [5, 25, 0.5, 6.25], 1_000_000),
  claude("opus-4-8 opus-4-7 opus-4-6 opus-4-5", [5, 25, 0.5, 6.25], 200_000),
  claude("fable-5-2", [8, 40, 0.2, 10], 1_000_000),
  claude("fable-5-1", [10, 50, 0.25, 12.5], 1_000_000),
  claude("fable-5", [10, 50, 1, 12.5], 1_000_000),
  openAi("gpt-4o", [2.5, 10, 1.25, 2.5], 128_000),
  openAi("gpt-4o-mini", [0.15, 0.6, 0.075, 0.15], 128_000),
  openAi("gpt-4.1", [2, 8, 0.5, 2], 1_000_000),
  openAi("gpt-4.1-mini", [0.4, 1.6, 0.1, 0.4], 1_000_000),
  openAi("gpt-4.1-nano", [0.1, 0.4, 0.025, 0.1], 1_000_000),
  openAi("gpt-5 gpt-5.1", [1.25, 10, 0.125, 1.25], 272_000),
  openAi("gpt-5-mini", [0.25, 2, 0.025, 0.25], 272_000),
  openAi("gpt-5-nano", [0.05, 0.4, 0.005, 0.05], 272_000),
  openAi("gpt-5.4-mini", [0.75, 4.5, 0.075, 0.75], 272_000),
  openAi("gpt-5.6-luna", [0.2, 1.2, 0.02, 0.25], 1_000_000, LONG_GPT),
  openAi("gpt-5.6-terra", [2, 12, 0.2, 2.5], 1_000_000, LONG_GPT),
  openAi("gpt-5.6-sol", [4, 20, 0.4, 5], 1_000_000, LONG_GPT),
  openAi("gpt-6-luna", [0.1, 0.5, 0.01, 0.125], 1_000_000, LONG_GPT),
  openAi("gpt-6-sol", [2, 10, 0.2, 2.5], 1_000_000, LONG_GPT),
  openAi("gpt-6.1-sol", [2, 10, 0.1, 2.5], 1_000_000, LONG_GPT),
  openAi("gpt-6-astra", [10, 50, 1, 12.5], 1_000_000, LONG_GPT),
];

interface Facts extends Pick<ModelInfo, "provider" | "local" | "contextWindow"> {
  tools?: boolean;
  sees?: boolean;
  thinks?: boolean;
  parameters?: number;
}

/** What the user set, else what the table says, else the provider's own `facts` and a high price. */
export function describeModel(choice: ModelChoice, { parameters, ...facts }: Facts): ModelInfo {
  const id = vendorId(choice.model);
  const listed = facts.local ? { price: FREE } : LISTINGS.find(({ ids }) => ids.includes(id));
  return {
    ...facts,
    spec: choice.model,
    tools: choice.tools ?? facts.tools ?? true,
    sees: choice.sees ?? facts.sees ?? familySees(choice.model),
    thinks: facts.thinks ?? (choice.reasoning ? choice.reasoning !== "off" : familyThinks(choice.model)),
    tiny: choice.tiny ??
      (parameters || parametersInName(choice.model)) < (facts.local ? TINY_LOCAL_PARAMETERS : TINY_PARAMETERS),
    small: (parameters || parametersInName(choice.model)) < SMALL_PARAMETERS,
    ...termsOf(facts.local ? { ...choice, price: undefined } : choice, listed, facts.contextWindow),
  };
}

/** The same target, with the catalog's price in place of a guess. */
export async function withCatalogPrice<T extends ModelTarget>(target: T, choice: ModelChoice): Promise<T> {
  const { id, info, endpoint } = target;
  if (!info.priceEstimated) return target;
  // The catalog is slow to load.
  const listed = (await import("./catalog.ts")).findListing(id, endpoint.url);
  return { ...target, info: { ...info, ...termsOf(choice, listed, info.contextWindow) } };
}

function termsOf(
  choice: ModelChoice,
  listed: Listing | undefined,
  usualWindow: number,
): Pick<ModelInfo, "contextWindow" | "maxTokens" | "price" | "priceEstimated" | "surcharge"> {
  const price = choice.price ?? listed?.price;
  const contextWindow = choice.context_window ?? listed?.contextWindow ?? usualWindow;
  return {
    contextWindow,
    maxTokens: Math.min(
      choice.max_tokens ?? DEFAULT_MAX_TOKENS,
      Math.floor(contextWindow / (choice.max_tokens ? 2 : 4)),
    ),
    price: price ?? HIGH_GUESS,
    priceEstimated: price === undefined,
    surcharge: choice.price ? undefined : listed?.surcharge,
  };
}

/** The most tokens that one image is billed as. The providers scale a larger one down. */
export function imageTokens({ spec }: ModelInfo): number {
  // It bills an image at the price of its larger sibling, by counting 33 times the tokens.
  return spec.includes("gpt-4o-mini") ? 50_000 : 6_000;
}

export function costUsd({ price, surcharge }: ModelInfo, usage: Usage): number {
  const long = surcharge && usage.input + usage.cacheRead + usage.cacheWrite > surcharge.aboveTokens;
  const input = usage.input * price.input + usage.cacheRead * (price.cache_read ?? price.input) +
    usage.cacheWrite * (price.cache_write ?? price.input * 1.25);
  return (input * (long ? surcharge.input : 1) + usage.output * price.output * (long ? surcharge.output : 1)) / 1e6;
}

/** The most that a call of this size can cost, whatever the cache does with its prompt. */
export function worstCostUsd(info: ModelInfo, input: number, output: number): number {
  return Math.max(
    costUsd(info, { input, output, cacheRead: 0, cacheWrite: 0 }),
    costUsd(info, { input: 0, output, cacheRead: 0, cacheWrite: input }),
  );
}
