/** Searches 100,000 memories of one user, each two of the model-written facts with a random vector of 384 dimensions. */
import { meaningOf } from "../../src/memory/embedding.ts";
import { search } from "../../src/memory/search.ts";
import { codeOf, unit } from "../../src/memory/vectors.ts";
import { KINDS } from "../../src/memory/store.ts";
import { MemoryIndex } from "../../src/memory/search_index.ts";
import { inProcess } from "../support/service.ts";
import { FACTS, QUERIES } from "./memory_facts.ts";

const [SIZE, DIMENSIONS] = [100_000, 384];
const VIEW = { scopes: ["", "/folder", "project:shop"], secrecy: 0, kinds: KINDS };

function near(centre, noise) {
  const vector = new Float32Array(DIMENSIONS);
  for (let i = 0; i < DIMENSIONS; i++) vector[i] = (centre?.[i] ?? 0) + noise * (Math.random() - 0.5);
  return unit(vector);
}

using site = await inProcess();
const { store: { database }, redactor } = site.service;
const memories = new MemoryIndex(database, "owner", VIEW);
const planted = [];
database.transaction(() => {
  // One statement, since the index of words is written out after each.
  database.run(
    `INSERT INTO memories (id, user_id, scope, secrecy, kind, key, text, at)
     SELECT key, 'owner', '', 0, 'fact', key, value, 0 FROM json_each(?)`,
    JSON.stringify(Array.from({ length: SIZE }, (_, i) => `${FACTS[i % 500]} ${FACTS[(i + 1 + (i / 500 | 0)) % 500]}`)),
  );
  for (let n = 1; n <= SIZE; n++) {
    const vector = near(undefined, 1);
    memories.putVectors(`random ${DIMENSIONS}`, [{ n, vector, code: codeOf(n, vector) }]);
    if (n % 1000 === 0) planted.push({ n, vector });
  }
});

const queries = [...QUERIES.map(({ query }) => query), "service", FACTS.slice(120, 500).join(" ").slice(0, 2000)];
const times = [];
let found = 0;
for (const [i, text] of queries.entries()) {
  // Its cosine with the planted vector is about 0.5.
  const vector = near(planted[i].vector, 0.3);
  const embedder = { info: { spec: "random", local: true }, embed: () => [vector] };
  const start = performance.now();
  const meaning = await meaningOf(memories, text, { embedder, redactor, most: 128 });
  const best = search(memories, { text, meaning, limit: 8 });
  times.push(performance.now() - start);
  if (best.some(({ n }) => n === planted[i].n)) found++;
}
const sorted = times.toSorted((a, b) => a - b);
const [first, median, worst] = [times[0], sorted[times.length >> 1], sorted.at(-1)].map(Math.round);
console.log(`${times.length} searches of ${memories.count()}: first ${first}, median ${median}, worst ${worst} ms`);
console.log(`The planted neighbour was found in ${found}`);
