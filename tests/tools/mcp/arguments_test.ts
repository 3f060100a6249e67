import assert from "node:assert/strict";
import { parametersOf } from "../../../src/tools/mcp/arguments.ts";

const SCHEMA = {
  type: "object",
  properties: {
    path: { type: "string" },
    mode: { enum: ["r", "w"] },
    limit: { type: "integer", minimum: 1, default: 5 },
    owner: { anyOf: [{ type: "string" }, { type: "null" }] },
    edits: { type: "array", items: { $ref: "#/$defs/edit" } },
  },
  required: ["path"],
  additionalProperties: false,
  $defs: { edit: { type: "object", properties: { old: { type: "string" } }, required: ["old"] } },
};

const faults = (args, schema = SCHEMA) =>
  parametersOf(schema).safeParse(args).error?.issues.map(({ path, message }) => `${path.join(".")} ${message}`);

Deno.test("each fault is reported once, at its place", () => {
  assert.deepEqual(faults({}), ["path is missing"]);
  assert.deepEqual(faults({ path: null }), ["path is missing"]);
  assert.deepEqual(faults({ path: 1, mode: "x" }), ["path must be of type string", 'mode must be one of "r","w"']);
  assert.deepEqual(faults({ path: "a", edits: [{ old: "a" }, {}] }), ["edits.1.old is missing"]);
  assert.deepEqual(faults({ path: "a", "mode é/": 1 }), ["mode é/ is not expected"]);
  assert.deepEqual(faults({ path: "a", limit: 0 }), ["limit is not valid: 0 is less than 1"]);
  assert.equal(faults({ path: "a", owner: 1 }).length, 1);
});

Deno.test("arguments pass unchanged, but for a null that stands for leaving one out", () => {
  assert.deepEqual(parametersOf(SCHEMA).parse({ path: "a", limit: null, owner: null }), { path: "a", owner: null });
});

Deno.test("a schema that cannot be followed leaves the judging to its server", () => {
  for (const a of [{ $ref: "https://example.com/schema" }, { pattern: "(" }]) {
    assert.equal(faults({ a: "x" }, { type: "object", properties: { a } }), undefined);
  }
});

Deno.test("text becomes a number, a boolean or a list only where the schema leaves no doubt", () => {
  const read = (a, value) => parametersOf({ type: "object", properties: { a } }).safeParse({ a: value }).data?.a;
  const [integer, string] = [{ type: "integer" }, { type: "string" }];
  assert.equal(read(integer, " 5\n"), 5);
  assert.equal(read({ anyOf: [{ type: "number" }, { type: "null" }] }, "-1.5"), -1.5);
  assert.equal(read({ type: "boolean" }, "false"), false);
  assert.equal(read({ enum: [1, 2] }, "2"), 2);
  assert.deepEqual(read({ type: "array", items: integer }, '[1, "2"]'), [1, 2]);
  assert.deepEqual(read({ type: "array", items: string }, '["1"]'), ["1"]);
  assert.equal(read({ type: ["string", "integer"] }, "5"), "5");
  const pair = (x, y) => ({ type: "object", properties: { x, y } });
  assert.deepEqual(read({ anyOf: [pair(integer, integer), pair(string, integer)] }, { x: "1", y: "2" }), {
    x: "1",
    y: 2,
  });
  for (const doubtful of ["", "1,000", "007", "0x10", "1.5", "five", "1e999", "12345678901234567890"]) {
    assert.equal(read(integer, doubtful), undefined, doubtful);
  }
  for (const doubtful of ["a, b", "[12345678901234567890]"]) assert.equal(read({ type: "array" }, doubtful), undefined);
});
