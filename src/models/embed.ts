/** The embed role: the model of the settings, else a local one that Ollama has. */
import * as z from "zod";
import { InputError } from "../base/errors.ts";
import type { Clock } from "../base/wait.ts";
import type { ModelChoice, Settings } from "../config/settings.ts";
import type { Account, Charge } from "../protocol/cost.ts";
import { ModelError, type ModelInfo } from "./model.ts";
import { apiUrl, ollamaEndpoint, probeOllama, showModel } from "./ollama_host.ts";
import { costUsd, describeModel, withCatalogPrice } from "./prices.ts";
import { type Endpoint, showUrl } from "./providers/endpoint.ts";
import { exchange } from "./providers/exchange.ts";
import { openAiTarget } from "./providers/openai.ts";
import { parseSpec } from "./spec.ts";
import { countTokens } from "./tokens.ts";

export interface Embedder {
  info: ModelInfo;
  /** A vector for each text. Throws `ModelError` or the signal's reason. */
  embed(texts: string[], signal: AbortSignal, onUsage?: (tokens?: number) => void): Promise<number[][]>;
}

interface Embeddings {
  vectors: number[][];
  tokens?: number;
}

const Vector = z.array(z.number()).min(1);
const OllamaAnswer = z.object({ embeddings: z.array(Vector), prompt_eval_count: z.number().optional() })
  .transform((answer): Embeddings => ({ vectors: answer.embeddings, tokens: answer.prompt_eval_count }));
const OpenAiAnswer = z.object({
  data: z.array(z.object({ index: z.number().default(0), embedding: Vector })),
  usage: z.object({ prompt_tokens: z.number().optional() }).nullish(),
}).transform(({ data, usage }): Embeddings => ({
  vectors: data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding),
  tokens: usage?.prompt_tokens,
}));

/** Throws `InputError` or `ModelError` if the model of the settings cannot be used. */
export async function findEmbedder(settings: Settings, clock: Clock): Promise<Embedder | undefined> {
  const choice = settings.models.embed;
  if (!choice) {
    const { models } = await probeOllama(settings, clock);
    const found = models.find(({ local, capabilities }) => local && capabilities.includes("embedding"));
    return found && ollamaEmbedder(found.name, { model: `ollama/${found.name}` }, settings, clock, true);
  }
  const { provider, id } = parseSpec(choice.model);
  if (provider === "anthropic") {
    throw new InputError("Anthropic has no embedding model. Set models.embed to ollama/NAME or openai/ID.");
  }
  if (provider === "openai") {
    const { info, endpoint } = await withCatalogPrice(openAiTarget(id, choice, settings, clock, "embeddings"), choice);
    return embedder(info, endpoint, { model: id, encoding_format: "float" }, OpenAiAnswer);
  }
  const { capabilities, local } = await showModel(ollamaEndpoint(settings, clock, id, choice.base_url), id);
  // A chat model would answer too, with vectors that are of no use.
  if (!capabilities.includes("embedding")) {
    throw new InputError(
      `${choice.model} is not an embedding model. Set models.embed to one, such as ollama/all-minilm.`,
    );
  }
  return ollamaEmbedder(id, choice, settings, clock, local && choice.local !== false);
}

function ollamaEmbedder(id: string, choice: ModelChoice, settings: Settings, clock: Clock, local: boolean): Embedder {
  const endpoint = ollamaEndpoint(settings, clock, id, choice.base_url);
  const info = describeModel(choice, { provider: `Ollama at ${showUrl(endpoint.url)}`, local, contextWindow: 512 });
  return embedder(info, { ...endpoint, url: apiUrl(endpoint, "embed") }, { model: id, truncate: true }, OllamaAnswer);
}

function embedder(info: ModelInfo, endpoint: Endpoint, params: object, shape: z.ZodType<Embeddings>): Embedder {
  return {
    info,
    embed: (input, signal, onUsage) =>
      exchange({ ...endpoint, idleMs: undefined }, signal, async (fetch) => {
        const response = await fetch(endpoint.url, { method: "POST", body: JSON.stringify({ ...params, input }) });
        const { vectors = [], tokens } = shape.safeParse(await response.json()).data ?? {};
        onUsage?.(tokens);
        if (vectors.length === input.length && vectors.every(({ length }) => length === vectors[0]?.length)) {
          return vectors;
        }
        throw new ModelError(
          "unusable",
          `${info.spec} did not answer with a vector for each text. Check models.embed.`,
        );
      }),
  };
}

/** Reserves the most that each call can cost, and settles what it did cost. */
export function metered({ info, embed }: Embedder, account: Account): Embedder {
  function charge(input: number, guessed: boolean): Charge {
    const usage = { input, output: 0, cacheRead: 0, cacheWrite: 0 };
    return { usd: costUsd(info, usage), usage, estimated: guessed || info.priceEstimated };
  }
  return {
    info,
    async embed(texts, signal): Promise<number[][]> {
      let spent = charge(texts.reduce((sum, text) => sum + 2 * countTokens(text) + 2, 0), true);
      const reservation = await account.reserve({ model: info.spec, minUsd: spent.usd, maxUsd: spent.usd }, signal);
      let rejected = signal.aborted;
      try {
        return await embed(texts, signal, (tokens) => void (tokens && (spent = charge(tokens, false))));
      } catch (error) {
        rejected ||= error instanceof ModelError && error.options.rejected === true;
        throw error;
      } finally {
        await (rejected ? reservation.release() : reservation.settle(spent));
      }
    },
  };
}

/** A line for `doctor`. `ok` is false where memory is searched by words alone. */
export async function describeEmbedder(settings: Settings, clock: Clock): Promise<{ ok: boolean; detail: string }> {
  const without = (reason: string): { ok: false; detail: string } => (
    { ok: false, detail: `memory is searched by words alone: ${reason}` }
  );
  try {
    const info = (await findEmbedder(settings, clock))?.info;
    if (!info) return without("`ollama pull all-minilm`, or set models.embed");
    if (settings.local_only && !info.local) return without(`${info.spec} is not local`);
    return { ok: true, detail: `${info.spec} (${info.provider})` };
  } catch (error) {
    if (error instanceof InputError || error instanceof ModelError) return without(error.message);
    throw error;
  }
}
