/** Recall at 5 by words, by vectors and by both. It needs an Ollama with an embedding model: see setup_embedder.sh. */
import { meaningOf } from "../../src/memory/embedding.ts";
import { search } from "../../src/memory/search.ts";
import { findEmbedder } from "../../src/models/embed.ts";
import { MemoryIndex } from "../../src/memory/search_index.ts";
import { inProcess } from "../support/service.ts";
import { FACTS, QUERIES } from "./memory_facts.ts";

using site = await inProcess({ env: { OLLAMA_HOST: Deno.env.get("OLLAMA_HOST") ?? "127.0.0.1" } });
const { settings, clock, store, redactor } = site.service;
const embedder = await findEmbedder(settings, clock);
if (!embedder) throw new Error("Ollama has no embedding model. Run tests/support/ollama/setup_embedder.sh");

const memories = new MemoryIndex(store.database, "owner");
for (const text of FACTS) memories.put({ scope: "", secrecy: 0, kind: "fact", text, at: 0 });

const hits = { words: 0, vectors: 0, both: 0 };
const embedding = { embedder, redactor, signal: new AbortController().signal, most: FACTS.length };
for (const { query, fact } of QUERIES) {
  const meaning = await meaningOf(memories, query, embedding);
  const ways = { words: { text: query }, vectors: { text: "", meaning }, both: { text: query, meaning } };
  for (const [way, asked] of Object.entries(ways)) {
    if (search(memories, { ...asked, limit: 5 }).some(({ text }) => text === fact)) hits[way]++;
  }
}
console.log(`${embedder.info.spec}, ${QUERIES.length} queries over ${memories.count()} facts`);
for (const [way, n] of Object.entries(hits)) console.log(`${way}: ${n} (${(n / QUERIES.length).toFixed(2)})`);
if (hits.both < Math.max(hits.words, hits.vectors)) Deno.exitCode = 1;
