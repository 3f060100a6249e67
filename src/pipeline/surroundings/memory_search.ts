/** A run's search of memory. It is loaded only when there is something to search. */
import { meaningOf, QUERY_CHARS } from "../../memory/embedding.ts";
import { type Meaning, search } from "../../memory/search.ts";
import { findEmbedder, metered } from "../../models/embed.ts";
import { ModelError } from "../../models/model.ts";
import { BudgetError, InputError, messageOf } from "../../protocol/errors.ts";
import type { Memories, StoredMemory, View } from "../../store/memories.ts";
import { accountFor } from "../ask_model.ts";
import type { Run } from "../run.ts";

const LIMIT = 8;
/** After a change of model, a run embeds no more than this many memories before it gets on with its task. */
const CATCH_UP = 128;
const PATIENCE_MS = 30_000;

export async function searchFor(
  run: Run,
  memories: Memories,
  view: View,
  query: string,
  node?: string,
): Promise<StoredMemory[]> {
  const text = run.core.redactor.text(query).slice(0, QUERY_CHARS);
  const meaning = run.view.request.mock ? undefined : await tryToEmbed(run, memories, view, text, node);
  return search(memories, view, { text, meaning, limit: LIMIT });
}

/** Words alone will do, so no trouble with the embedding model fails a run. */
async function tryToEmbed(
  run: Run,
  memories: Memories,
  view: View,
  text: string,
  node?: string,
): Promise<Meaning | undefined> {
  const { settings, clock, redactor } = run.core;
  const deadline = AbortSignal.timeout(PATIENCE_MS);
  try {
    let embedder = await findEmbedder(settings, clock);
    if (!embedder || !embedder.info.local && run.isLocalOnly()) return undefined;
    if (!embedder.info.local) {
      embedder = metered(embedder, await accountFor(run, { stage: run.view.stage ?? "plan", node }, false));
    }
    const signal = AbortSignal.any([run.signal, deadline]);
    return await meaningOf(memories, view, text, { embedder, redactor, signal, most: CATCH_UP });
  } catch (error) {
    run.signal.throwIfAborted();
    if (!deadline.aborted && ![ModelError, InputError, BudgetError].some((kind) => error instanceof kind)) throw error;
    const reason = deadline.aborted ? "The embedding model took too long." : messageOf(error);
    await run.notice(`Memory was searched by words alone. ${reason}`, node);
    return undefined;
  }
}
