import assert from "node:assert/strict";
import * as fc from "fast-check";
import stringWidth from "string-width";
import { facts } from "../../tui/dashboard/sections.ts";
import { changesOf, fieldsOf } from "../../tui/run/arguments.ts";
import { layOut } from "../../tui/run/lanes.ts";
import { Tail } from "../../tui/run/tail.ts";
import { markdown } from "../../tui/text/markdown.ts";
import { fit, paint, rowsOf, span, textOf } from "../../tui/text/rows.ts";
import { wrap, wrapAll } from "../../tui/text/wrap.ts";
import { Form } from "../../tui/widgets/dialog.ts";
import { Editor } from "../../tui/widgets/editor.ts";
import { dispatch } from "../../tui/widgets/keys.ts";
import { List } from "../../tui/widgets/list.ts";
import { Pager } from "../../tui/widgets/pager.ts";

const UNITS = [
  "a",
  "word",
  " ",
  "  ",
  "漢",
  "👩‍👩‍👧",
  "e\u0301",
  "\t",
  "\n",
  "\r",
  "\x1b[2J",
  "\x1b]2;x\x07",
  "\u202e",
  "─",
  "-",
];
const texts = fc.array(fc.constantFrom(...UNITS), { maxLength: 80, size: "max" }).map((units) => units.join(""));
const widths = fc.integer({ min: 6, max: 40 });
const holds = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 80 });
const press = (target, ...names) =>
  names.forEach((name) => target.press([...name].length === 1 ? { name, text: name } : { name }));

Deno.test("a row fills its cells exactly, and holds no control character", () => {
  holds(texts, widths, (text, width) => {
    const painted = paint(fit([span(text), span(text)], width), false);
    assert.equal(stringWidth(painted), width);
    assert.doesNotMatch(painted, /[\p{Cc}\u202e]/u);
  });
});

Deno.test("wrapping keeps within the width and loses nothing but spaces", () => {
  holds(texts, widths, (text, width) => {
    const row = [span(text), span(text, "good")];
    const rows = wrap(row, width).map(textOf);
    assert.ok(rows.every((line) => stringWidth(line) <= width));
    assert.equal(rows.join("").replaceAll(" ", ""), textOf(row).replaceAll(" ", ""));
  });
  assert.deepEqual(wrap([span("  path: aaaaaaaaaa Network: none")], 18).map(textOf), [
    "  path: aaaaaaaaaa",
    "  Network: none",
  ]);
  assert.deepEqual(wrapAll(facts({ Task: "one two three" }), 18).map(textOf), ["Task    one two ", "        three"]);
});

Deno.test("scrolling a row at a time shows every row, and stops at the end", () => {
  holds(texts, widths, (text, width) => {
    const [pager, lines] = [new Pager(), rowsOf(text)];
    const draw = () => pager.draw(lines, { width, height: 3 }).map(textOf);
    const seen = draw();
    while (textOf(pager.note()).includes("more")) {
      dispatch(pager.bindings(), { name: "down" });
      seen.push(draw().at(-1));
    }
    assert.deepEqual(seen, wrapAll(lines, width).map(textOf));
  });
});

Deno.test("moving about in an editor never alters its text, and the cursor stays in view", () => {
  const moves = fc.array(fc.constantFrom("left", "right", "up", "down", "home", "end", "alt-b", "alt-f"));
  holds(texts, widths, moves, (text, width, names) => {
    const editor = new Editor(text);
    press(editor, ...names, "x", "backspace");
    assert.equal(editor.text, text);
    const rows = editor.draw({ width: width + 16, height: 3 });
    assert.equal(rows.flat().filter(({ styles }) => styles.includes("inverse")).length, 1);
    assert.doesNotMatch(rows.map(textOf).join(""), /[\p{Cc}\u202e]/u);
  });
  const editor = new Editor("ab\n👩‍👩‍👧 one two");
  press(editor, "ctrl-w", "home", "delete", "right", "up", "!", "ctrl-k", "alt-enter");
  assert.equal(editor.text, "a!\n\n one ");
});

Deno.test("a form sends only the arguments that changed, and exactly as they were typed", () => {
  const args = { token: "[redacted:KEY]", content: " a\r\n\tb\u200b\n", timeout: 5, headers: { a: "b" } };
  let sent;
  const form = new Form({
    fields: fieldsOf(args),
    submit: (changed) => Promise.resolve(sent = changesOf(args, changed)),
  });
  press(form, "tab", " ", "tab", "0", "tab", "ctrl-u", "enter");
  assert.deepEqual(sent, { content: " a\r\n\tb\u200b\n ", timeout: 50, headers: null });
  assert.equal(changesOf(args, {}), undefined);
  assert.throws(() => changesOf(args, { timeout: "soon" }), /timeout must be JSON/);
});

Deno.test("a list's cursor stays on its item when others arrive", () => {
  const list = new List();
  list.update([{ id: "a" }, { id: "b" }]);
  dispatch(list.bindings(""), { name: "down" });
  list.update([{ id: "new" }, { id: "a" }, { id: "b" }]);
  assert.equal(list.selected.id, "b");
});

Deno.test("a graph is drawn in lanes, needs first", () => {
  const draw = (needs) =>
    layOut(Object.entries(needs).map(([id, needs]) => ({ id, needs: [...needs] }))).rows
      .map(({ id, left, right }) => (left + id + right).trimEnd());
  assert.deepEqual(draw({ e: "bcd", a: "", b: "a", c: "a", d: "a" }), ["a", "├─b", "├─│─c", "d │ │", "e─┴─╯"]);
  assert.deepEqual(draw({ a: "", b: "", c: "b", d: "a" }), ["a", "│ b", "│ c", "d"]);
  assert.deepEqual(draw({ a: "", b: "a", c: "ab", d: "ac" }), ["a", "b", "c", "d"], "implied needs get no edge");

  const chain = Array.from({ length: 10_000 }, (_, n) => ({ id: `${n}`, needs: n < 9999 ? [`${n + 1}`] : [] }));
  assert.equal(layOut(chain).rows[0].id, "9999");
  const fan = [...chain.slice(0, 7).map(({ id }) => ({ id, needs: [] })), { id: "all", needs: [..."0123456"] }];
  assert.equal(layOut(fan).hasEdges, false);
});

Deno.test("the tail keeps streams apart, and only their last lines", () => {
  const tail = new Tail();
  const push = (node, text) => tail.push({ node, source: "stdout", text });
  for (const [node, text] of [["a", "he"], ["b", "10%\r50%\r"], ["a", "llo\x1b["], ["b", "99%\r\n"], ["a", "31m!\n"]]) {
    push(node, text);
  }
  assert.deepEqual(tail.draw({ width: 40, height: 5 }, true).map(textOf), ["a │ hello!", "b │ 99%"]);
  push("a", Array.from({ length: 50_000 }, (_, n) => `${n}\n`).join(""));
  assert.ok(tail.of("a").length <= 200);
  assert.equal(textOf(tail.of("a").at(-1)), "49999");
});

Deno.test("Markdown is rendered without hiding anything", () => {
  const text = [
    "# Title\n\n**2 < 3** & `a*b` ~5 or ~6 [safe](https://example.com/x) <b>",
    "3. three\n   - [x] inner\n4. four",
    "> quoted",
    "| Name | N |\n|---|--:|\n| 漢字 | 12 |",
    "```\n  **kept**\n```",
  ].join("\n\n");
  assert.deepEqual(markdown(text, 80).map(textOf).filter(Boolean), [
    "Title",
    "2 < 3 & a*b ~5 or ~6 safe (https://example.com/x) <b>",
    "3. three",
    "   • [x] inner",
    "4. four",
    "│ quoted",
    "Name   N",
    "────  ──",
    "漢字  12",
    "    **kept**",
  ]);
  assert.deepEqual(markdown("| Name | N |\n|---|---|\n| long name | 1 |", 8).map(textOf), ["Name: long name", "N: 1"]);
});
