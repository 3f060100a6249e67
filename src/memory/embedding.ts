/** Vectors are a cache that searches fill. So storing needs no model, and a new model only has to catch up. */
import type { Embedder } from "../models/embed.ts";
import type { Redactor } from "../secrets/redact.ts";
import type { Meaning } from "./search.ts";
import { MemoryIndex } from "./search_index.ts";
import { type Memories, SECRECY } from "./store.ts";
import { codeOf, unit } from "./vectors.ts";

const BATCH = 32;
export const QUERY_CHARS = 2000;

export interface Embedding {
  embedder: Embedder;
  redactor: Pick<Redactor, "text">;
  signal: AbortSignal;
  /** The most memories to catch up on. */
  most: number;
  onProgress?(done: number): void;
}

/** Embeds the query, and then the view's memories that this model has not seen, the newest first. */
export async function meaningOf(memories: Memories, query: string, embedding: Embedding): Promise<Meaning> {
  const { embedder, redactor, signal, most } = embedding;
  const embed = async (texts: string[]): Promise<Float32Array[]> =>
    (await embedder.embed(texts.map((text) => redactor.text(text).slice(0, QUERY_CHARS).toWellFormed()), signal))
      .map(unit);
  const vector = (await embed([query]))[0]!;
  // A name can come to stand for another model. Vectors of different lengths, at least, never meet.
  const model = `${embedder.info.spec.replace(/:latest$/, "")} ${vector.length}`;

  const { database, user, view } = memories;
  const index = new MemoryIndex(database, user, embedder.info.local ? view : { ...view, secrecy: SECRECY.open });
  const pending = index.unembedded(model, most);
  for (let done = 0; done < pending.length; done += BATCH) {
    const batch = pending.slice(done, done + BATCH);
    const vectors = await embed(batch.map(({ text }) => text));
    index.putVectors(model, batch.map(({ n }, i) => ({ n, vector: vectors[i]!, code: codeOf(n, vectors[i]!) })));
    embedding.onProgress?.(done + batch.length);
  }
  return { model, vector };
}
