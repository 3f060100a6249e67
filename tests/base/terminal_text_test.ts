import assert from "node:assert/strict";
import * as fc from "fast-check";
import { printable, visible } from "../../src/base/terminal_text.ts";

Deno.test("printable removes whole sequences and keeps the text around them", () => {
  const sequences = ["\x1b[1;31m", "\x1b[?1049h", "\x9b2J", "\x1b]52;c;aGk=\x07", "\x1b]8;;x\x1b\\", "\x1bP1$r\x1b\\"];
  for (const noise of [...sequences, "\x1bc", "\x1b(0", "\r", "\b", "\0", "\x7f", "\u202e", "\u2066"]) {
    assert.equal(printable(`a${noise}b`), "ab");
  }
  assert.equal(printable("a\x1b]0;never closed\nb"), "a0;never closed\nb");
  const ordinary = "\tcafé 世界 שלום 👩‍💻\n";
  assert.equal(printable(ordinary), ordinary);
});

Deno.test("visible hides nothing", () => {
  assert.equal(visible("ls\r\x1b[2Krm\u202e\u200b\u{e0041}\n\té"), "ls\\r\\x1b[2Krm\\u{202e}\\u{200b}\\u{e0041}\n\té");
});

Deno.test("no control character survives either", () => {
  const texts = fc.string({ unit: fc.constantFrom(..."\x1b\x07\x9b\x9c\x9d\r\u202e[]\\;0mPa") });
  const isClean = (text) => !/[\p{Cc}\u202e]/u.test(printable(text) + visible(text));
  return fc.assert(fc.property(texts, isClean), { seed: 1, numRuns: 1000 });
});
