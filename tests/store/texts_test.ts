import assert from "node:assert/strict";
import * as fc from "fast-check";
import { walk } from "../../src/backup/usage.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { COMPARE, fakePage, SUM, withJobs } from "../support/jobs.ts";
import { byPurpose, inProcess } from "../support/service.ts";

const KEY = "sk-ant-api03-Zq8Lw2Xv9Kp4Tn7Rb1Yc6Hd3Jf5Gm0Sa";
const pageOf = (bytes) => Array.from({ length: bytes / 37 }, () => crypto.randomUUID()).join("\n");

/** The database with its indexes, and every file and folder. Closing the last connection empties the log like this. */
function bytesOfHome({ service, home }) {
  service.store.database.get("PRAGMA wal_checkpoint(TRUNCATE)");
  const sizes = new Map(walk(home.path).map(({ ino, size }) => [ino, size]));
  return sizes.values().reduce((sum, size) => sum + size, 0);
}

function holds({ service, home }, text) {
  service.store.database.eraseDeleted();
  return Buffer.from(Deno.readFileSync(home.join("agentcore.db"))).includes(text);
}

for (
  const [name, text, tell, most] of [
    ["a 62 KB page that a model compares", pageOf(62_000), [COMPARE], 10_000],
    ["a 62 KB page that holds a secret", `${pageOf(62_000)} ${KEY}`, [], 10_000],
    ["a 300 KB page, whose file needs a folder", pageOf(300_000), [], 20_000],
  ]
) {
  Deno.test(`an unchanged job run costs under ${most} bytes for ${name}`, async () => {
    await using page = fakePage(text);
    await using claude = fakeAnthropic(byPurpose({ work: "Seen.", audit: '{"verdict":"pass","findings":[]}' }));
    using site = await withJobs({ servers: [claude] });
    const nodes = [{ id: "page", tool: "http_fetch", args: { url: page.url } }, ...tell];
    await site.add(nodes, { notify: "change", run: { allowHost: [page.host] } });
    for (let run = 0; run < 2; run++) await site.fire();
    const [before, runs] = [bytesOfHome(site), 10];
    let last;
    for (let run = 0; run < runs; run++) last = await site.fire();
    const bytes = (bytesOfHome(site) - before) / runs;
    assert.deepEqual([last.status, last.changed], ["done", false]);
    assert.ok(bytes < most, `${bytes} bytes a run`);
    const { original } = (await site.service.store.journal.readOriginals(last.run))
      .find(({ entry }) => entry.type === "node.finished");
    assert.ok((original.file ? Deno.readTextFileSync(original.file) : original.output).includes(text));
    assert.ok(!holds(site, KEY));
  });
}

Deno.test("a job that sends the same page every time stores its notice once", async () => {
  await using page = fakePage(pageOf(62_000));
  using site = await withJobs();
  await site.add([{ id: "page", tool: "http_fetch", args: { url: page.url } }], { run: { allowHost: [page.host] } });
  await site.fire();
  const before = bytesOfHome(site);
  for (let run = 0; run < 10; run++) await site.fire();
  assert.ok(bytesOfHome(site) - before < 100_000);
  assert.equal(site.notices().filter((text) => text.includes(page.text)).length, 11);
});

Deno.test("any text comes back as it was stored, also one that looks like a reference", async () => {
  using site = await inProcess();
  const { journal } = site.service.store;
  const { id } = await site.start(SUM);
  const piece = fc.constantFrom("\0", "{1}", id, "\ud800", '"\\', "$&", "é".repeat(199), ` ${KEY} `, "");
  const texts = (await fc.sample(fc.array(piece, { maxLength: 5 }), { seed: 19, numRuns: 150 })).map((list) =>
    list.join("")
  );
  const before = (await journal.read(id)).length;
  for (const text of texts) await journal.append(id, { type: "notice", text });
  assert.deepEqual((await journal.readOriginals(id, before)).map(({ original }) => original.text), texts);
  assert.ok(!holds(site, KEY));
});

Deno.test("a shared text goes with the last event that holds it, when a secret is found or a text is erased", async () => {
  using site = await inProcess();
  const { store } = site.service;
  const text = `${"long ".repeat(99)} hunter2-of-the-shop`;
  const [a, b] = [(await site.start(SUM)).id, (await site.start(SUM)).id];
  for (const id of [a, b]) await store.journal.append(id, { type: "notice", text });
  store.learnSecrets(a, [["PASSWORD", "hunter2-of-the-shop"]]);
  assert.equal((await store.journal.read(b)).at(-1).text, text);
  store.rewriteEvents(b, (event) => event.type === "notice" ? { ...event, text: "" } : event);
  assert.ok(!holds(site, "hunter2"));
  assert.equal((await store.journal.readOriginals(a)).at(-1).original.text, text);
});
