import assert from "node:assert/strict";
import { parseYaml } from "../../src/config/yaml.ts";

const read = (text) => parseYaml(text, "f.yaml").data;
const nested = (levels) => `{"a":${"[".repeat(levels - 1)}1${"]".repeat(levels - 1)}}`;

Deno.test("anchors, merges, document marks and JSON are read", () => {
  assert.deepEqual(read("---\na: &x {b: 1, c: 2}\nd:\n  c: 3\n  <<: *x\ne: *x\n---\n"), {
    a: { b: 1, c: 2 },
    d: { b: 1, c: 3 },
    e: { b: 1, c: 2 },
  });
  assert.deepEqual(read('\ufeff{\r\n\t"a": [1.0, "x"],\r\n\t"b": {"a": null}\r\n}'), { a: [1, "x"], b: { a: null } });
  assert.deepEqual(Object.keys(read("__proto__: {a: 1}\n007: x")), ["__proto__", "007"]);
  assert.equal(read("# nothing\n"), null);
  for (const suffix of ["", " # not JSON"]) assert.deepEqual(read(nested(100) + suffix), JSON.parse(nested(100)));
});

Deno.test("a merged value keeps its line and its spelling", () => {
  const input = parseYaml("a: &x {v: 1.50}\nc: &y {v: 2, w: 3}\nb:\n  <<: [*x, *y]", "f");
  assert.deepEqual(input.data.b, { v: 1.5, w: 3 });
  assert.equal(input.spelling(["b", "v"]), "1.50");
  assert.equal(input.where(["b", "w"]), "f:2");
});

Deno.test("a fault is refused with its line, and without the text around it", () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]`).join("\n");
  const faults = [
    ["a: 1\nb: hunter2\nb: 3", /:3: The key "b" is given twice/],
    ['{"a": 1,\n"\\u0061": "hunter2"}', /:2: The key "a" is given twice/],
    ["a:\n\tb: hunter2", /:2: .*tab/],
    ["a:\n    b: 1\n  c: hunter2", /:3: The indentation/],
    ["a: 1\nb: hunter2: x", /:2: .*needs quotes/],
    ["a: 1\nb:hunter2\nc: 1", /:2: .*space after the colon/],
    ['a: "hunter2\nb: 1\nc: 1\n', /:1: This quote is never closed/],
    ['a: "x" hunter2', /:1: This is not valid YAML/],
    ['a: "C:\\hunter2"', /:1: .*backslash/],
    ["a: [hunter2, 2\n", /:1: .*not closed/],
    ["a: ! grep hunter2", /:1: A value cannot start with "!"/],
    ["a: !hunter2", /:1: A value cannot start with "!"/],
    ["a: *hunter2", /:1: .*quotes/],
    ["a: |hunter2\n", /:1: /],
    ["a: 1\nb: {{hunter2}}", /:2: .*"\{\{".*quotes/],
    ["a: 1\nb: {{total}} hunter2", /:2: .*quote/],
    ["a: 1\n---\nb: hunter2", /:2: Only one YAML document/],
    [`k0: &k0 hunter2\n${bomb}`, /:\d+: The aliases expand past the limit/],
    ["\n```yaml\na: hunter2\n```", /:2: .*code fence/],
    ['// note\n{"a": "hunter2"}', /:1: Start a comment with "#"/],
    ["a: 1\nb:\u00a0hunter2", /:2: .*no-break space/],
    ["a:\n\u00a0\u00a0b: hunter2", /:2: .*no-break space/],
    ["a:\n  b: 1\n  c:\u00a0hunter2\n  d: 1", /:3: .*no-break space/],
    [`a: [${"1,".repeat(1e6)}]`, /:1: .*the limit is 10,000/],
    ["a: &a [*a]", /:1: .*limit of 100 levels/],
    [nested(101), /:1: .*limit of 100 levels/],
    ["[".repeat(1e6), /:1: .*limit of 100 levels/],
    ["- ".repeat(1e6), /:1: .*limit of 100 levels/],
    ["#".repeat(6e6), /limit of 5 MB/],
  ];
  for (const [text, message] of faults) {
    assert.throws(() => read(text), { name: "InputError", message }, text.slice(0, 40));
    assert.throws(() => read(text), ({ message }) => message.includes("f.yaml") && !/hunter2|\n/.test(message));
  }
});

Deno.test("a place has the same line whether the text is read as JSON or as YAML", () => {
  const text = `\n${JSON.stringify({ a: [1, [], { b: null, a: "[,:" }, true], b: { c: {} } }, null, 2)}`;
  const places = [[[], 2], [["a", 1], 5], [["a", 2, "a"], 8], [["a", 3], 10], [["b", "c"], 13], [["b", "no", 1], 12]];
  for (const input of [parseYaml(text, "f"), parseYaml(`${text} # not JSON`, "f")]) {
    for (const [path, line] of places) assert.equal(input.where(path), `f:${line}`);
  }
});
