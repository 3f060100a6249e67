import * as fc from "fast-check";
import assert from "node:assert/strict";
import { decode, encodeLike } from "../../src/base/decode.ts";
import { readText } from "../../src/base/text_file.ts";
import { createRedactor } from "../../src/config/secrets.ts";
import { defaultSettings } from "../../src/config/settings.ts";
import { peekFile } from "../../src/context/peek.ts";
import { readOutgoing } from "../../src/telegram/files_out.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { inProcess } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";
import { workbench } from "../workspace/support.ts";

const SAVED_AS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a BOM": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};
const TEXT = "name\ncafé 日本 😀\n";
const SECRET = "correct-horse-battery-staple";

const redactorIn = (folder) => createRedactor({ ...defaultSettings(folder.path), env: { SHOP_TOKEN: SECRET } });

async function peek(folder, path, maxChars = 100) {
  return peekFile(await openWorkspace(folder.path, { home: folder.join(".data") }), redactorIn(folder), path, maxChars);
}

/** What the model is told of one call. */
async function resultOf(site, tool, args) {
  const [{ output, error }] = await site.entries(await site.start([{ id: "it", tool, args }]), "tool.finished");
  return error ?? output;
}

Deno.test("any text comes back from any encoding, and is written as the same bytes", async () => {
  const texts = fc.string({ unit: "grapheme" }).filter((text) => !/^\ufeff|\0/.test(text));
  for (const text of await fc.sample(texts, { seed: 1, numRuns: 200 })) {
    for (const save of Object.values(SAVED_AS)) {
      assert.equal(decode(save(text)), text);
      assert.deepEqual(encodeLike(save("other"), text), save(text));
    }
  }
});

for (const [encoding, save] of Object.entries(SAVED_AS)) {
  Deno.test(`a file in ${encoding} reads the same in every tool, and an edit keeps its encoding`, async () => {
    using site = await inProcess({ files: { "a.txt": save(TEXT), "long.log": save(TEXT.repeat(30_000)) } });
    assert.equal(await resultOf(site, "read_file", { path: "a.txt" }), TEXT);
    assert.equal(await resultOf(site, "read_file", { path: "a.txt", start_line: 1 }), TEXT);
    assert.equal(await resultOf(site, "read_file", { path: "long.log", start_line: 59_999 }), TEXT);
    const long = await resultOf(site, "read_file", { path: "long.log" });
    assert.ok(long.startsWith(TEXT) && long.endsWith(TEXT));
    assert.equal(await resultOf(site, "search_files", { path: "a.txt", pattern: "^name" }), "a.txt:1:name");

    await site.start([
      { id: "text", tool: "read_file", args: { path: "a.txt" } },
      { id: "copy", tool: "write_file", args: { path: "b.txt", content: "{{text}}\n" } },
    ]);
    assert.equal(decode(Deno.readFileSync(site.workspace.join("b.txt"))), TEXT);

    await resultOf(site, "edit_file", { path: "a.txt", old: "café", new: "thé" });
    assert.deepEqual(Buffer.from(Deno.readFileSync(site.workspace.join("a.txt"))), save("name\nthé 日本 😀\n"));
  });

  Deno.test(`a file in ${encoding} is text in previews, settings, Telegram and diffs`, async () => {
    using folder = tempFolder({ a: save(TEXT), long: save("😀".repeat(20_000)), key: save(`key ${SECRET}`) });
    assert.equal(await peek(folder, "a"), TEXT.trimEnd());
    for (const maxChars of [4, 5, 6, 7]) assert.match(await peek(folder, "long", maxChars), /^😀😀/);
    assert.equal(await peek(folder, "key"), "key [redacted:SHOP_TOKEN]");
    assert.equal(readText(folder.join("a"), "the plan"), TEXT);
    const sent = await readOutgoing(folder.path, "key", redactorIn(folder));
    assert.deepEqual(sent.bytes, save("key [redacted:SHOP_TOKEN]"));

    using bench = workbench({ a: save(TEXT) });
    const span = await bench.span(() => bench.root.write("a", save("name\nthé\n")));
    assert.match(await bench.snapshots.patch([span]), /name\n-café 日本 😀\n\+thé\n$/);
  });
}

Deno.test("a diff shows a change of encoding alone", async () => {
  using bench = workbench({ a: SAVED_AS["UTF-16LE"](TEXT) });
  const span = await bench.span(() => bench.root.write("a", TEXT));
  assert.equal(await bench.snapshots.patch([span]), "diff --git a/a b/a\nencoding utf-16le to utf-8\n");
});

Deno.test("what is not text gets the same cause from every reader", async () => {
  const cases = [
    [Buffer.from("name\ncafé\n", "latin1"), /not UTF-8 text/],
    [Buffer.from("name 😀").subarray(0, -1), /not UTF-8 text/],
    [SAVED_AS["UTF-16BE"]("name").subarray(0, -1), /not UTF-16BE text/],
    [Buffer.from("name", "utf16le"), /UTF-16 without a byte order mark/],
  ];
  for (const [bytes, cause] of cases) {
    using site = await inProcess({ files: { a: bytes } });
    assert.match(await resultOf(site, "read_file", { path: "a" }), cause);
    assert.match(await resultOf(site, "read_file", { path: "a", start_line: 1 }), cause);
    assert.match(await resultOf(site, "search_files", { path: "a", pattern: "name" }), cause);
    assert.match(await resultOf(site, "edit_file", { path: "a", old: "n", new: "m" }), cause);
    assert.match(await peek(site.workspace, "a"), cause);
    assert.throws(() => readText(site.workspace.join("a"), "the plan"), cause);
    assert.deepEqual(Buffer.from(Deno.readFileSync(site.workspace.join("a"))), bytes);
  }
});
