import assert from "node:assert/strict";
import { Capture } from "../../src/run/gate/capture.ts";
import { tempFolder } from "../support/temp.ts";

Deno.test("an output of any size, in pieces of any size, is whole in the text or in the file", () => {
  using folder = tempFolder();
  for (const [lines, piece] of [[0, 1], [10, 3], [20_000, 7001], [40_000, 1000], [40_000, 1e6]]) {
    const text = Array.from({ length: lines }, (_, n) => `é ${n}\n`).join("");
    const bytes = new TextEncoder().encode(text);
    const capture = new Capture(folder.join("out"));
    for (let at = 0; at < bytes.length; at += piece) capture.write(bytes.subarray(at, at + piece));
    const result = capture.finish();
    assert.equal(result.file ? folder.read("out") : result.text, text);
    assert.equal(result.file !== undefined, lines === 40_000);
    assert.deepEqual(
      result.text.split("\n").filter((line) => !/^(é \d+|\[… cut .*|)$/.test(line)),
      [],
      "only whole lines",
    );
    assert.ok(result.text.endsWith(text.slice(-100)));
  }
});

Deno.test("beyond 100 MB an output is cut, and both the file and the text say so", () => {
  using folder = tempFolder();
  const capture = new Capture(folder.join("out"));
  const megabyte = new Uint8Array(1_000_000).fill(10);
  for (let n = 0; n < 103; n++) capture.write(megabyte);
  assert.match(capture.finish().text, /cut from 103000000 bytes; the first 100 MB are in/);
  assert.ok(Math.abs(Deno.statSync(folder.join("out")).size - 100_000_050) < 50);
});
