import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fromMarkdown, plain, split } from "../../src/telegram/format.ts";

const stylesOf = ({ text, entities }) =>
  entities.map(({ type, offset, length }) => `${type}:${text.substr(offset, length)}`);

Deno.test("Markdown becomes text and styles, and no address is hidden", () => {
  const formatted = fromMarkdown(
    "# 👍 Title\n\na < b && *c* `d_e`\n\n1. [bank](https://other.example)\n2. https://x.example/a_b\n\n```js\nf(<T>)\n```",
  );
  assert.equal(
    formatted.text,
    "👍 Title\n\na < b && c d_e\n\n1. bank (https://other.example)\n2. https://x.example/a_b\n\nf(<T>)",
  );
  assert.deepEqual(stylesOf(formatted), ["bold:👍 Title", "italic:c", "code:d_e", "pre:f(<T>)"]);
  for (const text of ["**open <b>tag", "2 * 3 * 4", "snake_case_name", "a\nb", "<div>\nx\n</div>"]) {
    assert.deepEqual(fromMarkdown(text), plain(text));
  }
});

Deno.test("pieces fit, keep every character and every emoji whole, and hold their own styles", () => {
  const family = "👨‍👩‍👧";
  const bits = fc.constantFrom(
    family,
    "😀",
    "word",
    " ",
    "\n",
    "\n\n",
    "**",
    "_",
    "`",
    "```\n",
    "- ",
    "> ",
    "<",
    "[a](b)",
  );
  fc.assert(
    fc.property(fc.array(bits, { maxLength: 120, size: "max" }), fc.integer({ min: 10, max: 60 }), (parts, max) => {
      const whole = fromMarkdown(parts.join(""));
      const pieces = split(whole, max);
      const visible = (text) => text.replace(/\s/g, "");
      assert.equal(visible(pieces.map(({ text }) => text).join("")), visible(whole.text));
      for (const { text, entities } of pieces) {
        assert.ok(text.length <= max && text.isWellFormed() && !text.replaceAll(family, "").includes("\u200d"));
        assert.ok(entities.every(({ offset, length }) => offset >= 0 && length > 0 && offset + length <= text.length));
      }
    }),
    { seed: 6, numRuns: 200 },
  );
  assert.deepEqual(split(plain(`a${"\u0301".repeat(5000)}`)).map(({ text }) => text.length), [4096, 905]);
});
