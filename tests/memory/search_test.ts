import assert from "node:assert/strict";
import { codeOf, nearest, unit } from "../../src/memory/vectors.ts";
import { describeEmbedder } from "../../src/models/embed.ts";
import {
  addMemory,
  forgetAllMemories,
  forgetMemories,
  listMemories,
  searchMemories,
} from "../../src/memory/commands.ts";
import { installation } from "../support/agentcore.ts";
import { fakeEmbedder } from "../support/fake_embedder.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { inProcess } from "../support/service.ts";

const [CAR, DOG] = ["I drive a Skoda", "Our beagle is called Biscuit"];

async function found(service, query, notices = []) {
  const options = { limit: 5, signal: new AbortController().signal, onNotice: (text) => notices.push(text) };
  return (await searchMemories(service, query, options)).map(({ text }) => text);
}

Deno.test("words alone find a memory, and no query is taken for syntax", async () => {
  using site = await inProcess();
  for (const text of [CAR, DOG, "Zoë's café"]) addMemory(site.service, text);
  assert.deepEqual(await found(site.service, "who is driving?"), [CAR]);
  assert.deepEqual(await found(site.service, "CAFE"), ["Zoë's café"]);
  for (const query of ['"', "NEAR(x y) OR *", "text:x -- ';", "the", "\0\ud800", "x ".repeat(100_000)]) {
    assert.deepEqual(await found(site.service, query), [], query.slice(0, 20));
  }
  assert.throws(() => addMemory(site.service, " \n"), /empty/);
  assert.throws(() => addMemory(site.service, "x".repeat(1001)), /1,000 characters/);
});

Deno.test("meaning finds a paraphrase, each memory is embedded once, and a change of model loses nothing", async () => {
  await using embedder = fakeEmbedder({ mini: 16, large: 21 });
  using site = await inProcess({ servers: [embedder] });
  const { service } = site;
  for (const text of [CAR, DOG]) addMemory(service, text);
  assert.deepEqual(await found(service, "my vehicle"), [CAR]);
  service.settings.models.embed = { model: "openai/large", base_url: embedder.url };
  assert.deepEqual(await found(service, "my pet"), [DOG]);
  service.settings.models.embed = { model: "ollama/mini" };
  assert.deepEqual(await found(service, "my pet"), [DOG]);
  assert.equal(embedder.inputs.filter((text) => text === DOG).length, 2);

  service.settings.models.embed = { model: "ollama/gone" };
  const notices = [];
  assert.deepEqual(await found(service, "Biscuit", notices), [DOG]);
  assert.match(notices[0], /words alone.*ollama pull gone/);
});

Deno.test("a chat model is not taken for an embedding model", async () => {
  await using ollama = fakeOllama([]);
  using site = await inProcess({ servers: [ollama] });
  const { settings, clock } = site.service;
  assert.equal((await describeEmbedder(settings, clock)).ok, false);
  settings.models.embed = { model: "ollama/qwen3.5:4b" };
  assert.match((await describeEmbedder(settings, clock)).detail, /not an embedding model/);
});

Deno.test("the coarse pass puts a vector's own code first, whatever bytes its number has", () => {
  const vectors = Array.from(
    { length: 300 },
    (_, n) => unit(Array.from({ length: 61 }, (_, i) => Math.sin(n * i * i + n))),
  );
  const codes = Uint8Array.from(vectors.flatMap((vector, n) => [...codeOf(n, vector)]));
  for (const n of [1, 77, 256]) assert.equal(nearest(codes, vectors[n], 3)[0], n);
});

Deno.test("a correction supersedes, and forgetting clears the words and the vectors", async () => {
  await using embedder = fakeEmbedder();
  using site = await inProcess({ servers: [embedder] });
  const { service } = site;
  const old = addMemory(service, CAR);
  assert.equal(addMemory(service, CAR.toUpperCase()).id, old.id);
  await found(service, "vehicle");
  const corrected = addMemory(service, "My car is a Fiat", { replaces: old.id });
  assert.deepEqual(await found(service, "Skoda"), ["My car is a Fiat"]);
  assert.throws(() => forgetMemories(service, [corrected.id, old.id]), /no memory/);
  assert.equal(forgetMemories(service, [corrected.id]), 1);

  const { database } = service.store;
  assert.deepEqual(database.all("SELECT n FROM memory_vectors"), []);
  const index = database.all("SELECT block FROM memory_words_data").map(({ block }) => new TextDecoder().decode(block));
  assert.doesNotMatch(index.join(), /koda|iat/);
});

Deno.test("no command shows, changes or forgets another user's memory", async () => {
  await using embedder = fakeEmbedder();
  using site = await inProcess({ servers: [embedder] });
  const ann = { ...site.service, user: { id: "ann", role: "sudo" } };
  const { id } = addMemory(ann, CAR);
  addMemory(site.service, DOG);
  assert.deepEqual(await found(ann, "vehicle"), [CAR]);
  assert.deepEqual(await found(site.service, "Skoda vehicle"), []);
  assert.deepEqual(listMemories(site.service, { limit: 9 }).map(({ text }) => text), [DOG]);
  assert.throws(() => forgetMemories(site.service, [id]), /no memory/);
  assert.throws(() => addMemory(site.service, "I walk", { replaces: id }), /no memory/);
  assert.equal(forgetAllMemories(site.service, {}), 1);
  assert.deepEqual(await found(ann, "Skoda"), [CAR]);
});

Deno.test("the commands add, search, list and forget, and store no secret", async () => {
  using site = installation({ env: { SHOP_TOKEN: "hunter2hunter2hunter2" } });
  const { id } = await site.json("memory", "add", "The shop takes", "hunter2hunter2hunter2");
  const [memory] = await site.json("memory", "search", "shops");
  assert.deepEqual([memory.id, memory.source, memory.scope], [id, "user", "everywhere"]);
  assert.match(memory.text, /^The shop takes \[redacted/);
  assert.equal((await site.run("memory", "forget")).code, 2);
  assert.equal((await site.run("memory", "forget", id)).code, 0);
  assert.match((await site.run("memory")).err, /Nothing is remembered/);
});
