import * as fc from "fast-check";
import assert from "node:assert/strict";
import { ToolError } from "../../src/base/errors.ts";
import { withTimeLimit } from "../../src/tools/text/time_limit.ts";
import { regexExtract, repairJson } from "../../src/tools/text/tools.ts";
import { think } from "../../src/tools/think.ts";
import { slow } from "../support/needs.ts";
import { call } from "./call.ts";

const extract = (text, pattern, flags) => call(regexExtract, { text, pattern, flags });
const repair = (text) => call(repairJson, { text });

Deno.test("regex_extract lists matches, or their groups", async () => {
  assert.equal(await extract("a1 b22", "\\d*"), "1\n22");
  assert.equal(await extract("a=1, b=2", "(\\w)=(\\d)"), "a\t1\nb\t2");
  assert.equal(await extract("Id 7\nID 8", "(?i)^id (?P<n>\\d)", "gm"), "7\n8");
  assert.equal(await extract("1 größe", "\\p{L}+"), "größe");
  assert.equal(await extract("abc", "\\d"), "No matches.");
  await assert.rejects(extract("a", "("), { name: "ToolError", message: /Unterminated group/ });
  await assert.rejects(extract("a", "a", "x"), /choose from i, m, s and u/);
});

slow()("no pattern hangs or exhausts the process", async () => {
  await assert.rejects(extract("a".repeat(60) + "!", "(a+)+$"), /too costly/);
  await assert.rejects(extract("a".repeat(3e7), "^(a|b)*$"), /too costly/);
  await assert.rejects(extract("a", "(".repeat(5_000)), /limit of 2000/);
  await assert.rejects(extract("a", "(?:".repeat(250) + "b" + "){3}".repeat(250)), /counts above 1000/);
  assert.match((await extract("a".repeat(1e6), "(?=(.*))")).slice(-100), /Stopped after 10 matches/);
});

Deno.test("a pattern that would stall V8's compiler still gets an answer", async () => {
  const units = ["(?:a?|b?)".repeat(40), "(?:\\b|\\B)".repeat(40), "a?".repeat(900), `(?:${"(?:||)".repeat(7)}c){3}`];
  for (const unit of units) assert.match(await extract("é ccccc", `${unit}c+`, "i"), /^c+$/);
  assert.equal(await extract("é", "\\p{L}".repeat(399), "i"), "No matches.");
  await assert.rejects(extract("c", `${units[0]}(?=c)`), /cannot have lookarounds/);
});

Deno.test("an intricate pattern matches as a simple one does", async () => {
  const never = "|#".repeat(20);
  for (const pattern of ["(?<k>\\w+)=(\\d)?", "^b.+", "\\p{L}+", "[\\u00e0-\\u00ff/]\\s", "\\d*"]) {
    const text = "a=1 😀 é /\nB=x\n22";
    assert.equal(await extract(text, pattern + never, "ims"), await extract(text, pattern, "ims"), pattern);
  }
  assert.equal(await extract("$5 6 aa", "(?<=\\$)\\d(?= )"), "5");
});

Deno.test("work that ends after its time, unaware of the watchdog, fails alone", () => {
  const block = Deno.Command.prototype.outputSync.bind(new Deno.Command("sleep", { args: ["0.6"] }));
  assert.throws(() => withTimeLimit(1, "late", block), { name: "ToolError", message: "late" });
  assert.equal(withTimeLimit(10_000, "late", () => 1), 1);
});

Deno.test("repair_json mends what models and people write", async () => {
  for (
    const [text, expected] of [
      ["{a: 'b', c: [1, 2,], /* no */ d: None,}", { a: "b", c: [1, 2], d: null }],
      ['{"a": [1, 2], "b": "cut of', { a: [1, 2], b: "cut of" }],
      ['Here it is [1]:\n```json\n{"a": 1,}\n```\nAnything else?', { a: 1 }],
      ['Sure! {"a": True} Hope that helps.', { a: true }],
      ['{"a": 1}\n{"a": 2}', [{ a: 1 }, { a: 2 }]],
      ['"a": [1], "b": 2', { a: [1], b: 2 }],
    ]
  ) assert.deepEqual(JSON.parse(await repair(text)), expected);
  assert.equal(await repair("[12345678901234567890,]"), "[12345678901234567890]");
  for (const text of ["", "no data here", "[".repeat(200_000)]) await assert.rejects(repair(text), ToolError);
});

Deno.test("repair_json leaves valid JSON alone", () =>
  fc.assert(fc.asyncProperty(fc.json(), async (text) => assert.equal(await repair(text), text)), { seed: 1 }));

Deno.test("think does not spend the window on an echo", async () => {
  assert.equal(await call(think, { thought: "First the totals." }), "Noted.");
});
