/** A run's search of memory. */
import { BudgetError, InputError, messageOf } from "../base/errors.ts";
import { type Embedder, findEmbedder, metered } from "../models/embed.ts";
import { ModelError } from "../models/model.ts";
import { accountFor } from "../run/budget.ts";
import type { Run } from "../run/run.ts";
import { meaningOf, QUERY_CHARS } from "./embedding.ts";
import { type Meaning, search } from "./search.ts";
import { MemoryIndex } from "./search_index.ts";
import { type Kind, KINDS, projectScope, secrecyOf, type StoredMemory } from "./store.ts";

const LIMIT = 8;
/** After a change of model, a run embeds no more than this many memories before it gets on with its task. */
const CATCH_UP = 128;
const PATIENCE_MS = 30_000;

/** What a run may see of memory. */
export function memoriesOfRun(run: Run, kinds: readonly Kind[] = KINDS): MemoryIndex {
  const { user, workspace, project } = run.view;
  const scopes = [...new Set([projectScope(), workspace, projectScope(project)])];
  return new MemoryIndex(run.service.store.database, user, { scopes, secrecy: secrecyOf(run.isLocalOnly()), kinds });
}

export async function searchForRun(
  run: Run,
  kinds: readonly Kind[],
  query: string,
  node?: string,
): Promise<StoredMemory[]> {
  const memories = memoriesOfRun(run, kinds);
  if (memories.count() === 0) return [];
  const { redactor } = run.service;
  const text = redactor.text(query).slice(0, QUERY_CHARS);

  const deadline = AbortSignal.timeout(PATIENCE_MS);
  let meaning: Meaning | undefined;
  try {
    const embedder = run.policy.consultsModels && await embedderFor(run, node);
    const signal = AbortSignal.any([run.signal, deadline]);
    if (embedder) meaning = await meaningOf(memories, text, { embedder, redactor, signal, most: CATCH_UP });
  } catch (error) {
    // Words alone will do, so no trouble with the embedding model fails a run.
    run.signal.throwIfAborted();
    if (!deadline.aborted && ![ModelError, InputError, BudgetError].some((kind) => error instanceof kind)) throw error;
    const reason = deadline.aborted ? "The embedding model took too long." : messageOf(error);
    await run.notice(`Memory was searched by words alone. ${reason}`, node);
  }
  return search(memories, { text, meaning, limit: LIMIT });
}

/** A search sends the task to the embedding model. One that nobody chose is on this machine. */
export async function embeddingProviders(run: Run): Promise<string[]> {
  const { settings, clock } = run.service;
  if (!settings.models.embed || run.isLocalOnly()) return [];
  const embedder = await findEmbedder(settings, clock).catch(() => undefined);
  return embedder && !embedder.info.local ? [embedder.info.provider] : [];
}

async function embedderFor(run: Run, node?: string): Promise<Embedder | undefined> {
  const embedder = await findEmbedder(run.service.settings, run.service.clock);
  if (!embedder || embedder.info.local) return embedder;
  if (run.isLocalOnly()) return undefined;
  return metered(embedder, await accountFor(run, { stage: run.view.stage ?? "plan", node }, false));
}
