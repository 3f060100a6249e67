import assert from "node:assert/strict";
import { nameOf, parse, program, treeOf } from "../support/command_line.ts";

Deno.test("every command's help ends with examples of it, which parse", () => {
  const names = treeOf(program).map(nameOf);
  assert.ok(names.includes("agentcore schedule add"));
  for (const name of names) {
    const examples = /\nExamples?:\n([^]+)\n$/.exec(parse(`${name} --help`).help)?.[1].split("\n");
    assert.ok(examples, `${name} has no example`);
    for (const example of examples) {
      const { reached, help } = parse(example);
      assert.ok(help || `${reached} `.startsWith(`${name} `), `The help of ${name} shows ${example}`);
    }
  }
  assert.throws(() => parse("agentcore cost --by nothing"), /invalid/);
});
