import type { ModelChoice, Price } from "../config/settings.ts";
import type { Usage } from "../protocol/cost.ts";
import type { ModelInfo } from "./model.ts";

/** The output limit of a call, unless the window is too small for it. */
const DEFAULT_MAX_TOKENS = 16_000;

const TINY_PARAMETERS = 2e9;

const FREE: Price = { input: 0, output: 0 };
/** The dearest rates in the table below. */
const HIGH_GUESS: Price = { input: 10, output: 50 };

interface Listing extends Pick<ModelInfo, "price" | "contextWindow" | "surcharge"> {
  specs: string[];
}

type Rates = [input: number, output: number, cacheRead: number, cacheWrite: number];

function listing(
  prefix: string,
): (ids: string, rates: Rates, window: number, surcharge?: Listing["surcharge"]) => Listing {
  return (ids, [input, output, cache_read, cache_write], contextWindow, surcharge) => ({
    specs: ids.split(" ").map((id) => prefix + id),
    price: { input, output, cache_read, cache_write },
    contextWindow,
    surcharge,
  });
}

const claude = listing("anthropic/claude-");
const openAi = listing("openai/");
const LONG_GPT = { aboveTokens: 272_000, input: 2, output: 1.5 };

/** USD per million tokens, as of December 2026. Claude's cache writes are those that last five minutes. */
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
  parameters?: number;
}

/** As in `llama3.2:1b` or `SmolLM2-360M`. In `30b-a1b`, the second figure counts only the active ones. */
function parametersInName(name: string): number {
  const [, figure, unit = ""] = /(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])/i.exec(name) ?? [];
  const parameters = Number(figure) * (unit.toLowerCase() === "b" ? 1e9 : 1e6);
  // "1m" is a window.
  return parameters >= 1e8 ? parameters : Infinity;
}

/** What the user set, else what the table says, else the provider's own `facts` and a high price. */
export function describeModel(
  choice: ModelChoice,
  { parameters, ...facts }: Facts,
): ModelInfo {
  const undated = choice.model.replace(/-\d{4}-?\d\d-?\d\d$/, "");
  const listed = facts.local ? undefined : LISTINGS.find(({ specs }) => specs.includes(undated));
  const price = facts.local ? FREE : choice.price ?? listed?.price;
  const contextWindow = choice.context_window ?? listed?.contextWindow ?? facts.contextWindow;
  return {
    ...facts,
    spec: choice.model,
    tools: choice.tools ?? facts.tools ?? true,
    tiny: choice.tiny ?? (parameters || parametersInName(choice.model)) < TINY_PARAMETERS,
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
