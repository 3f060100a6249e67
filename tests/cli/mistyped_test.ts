import assert from "node:assert/strict";
import { parse, program } from "../support/command_line.ts";

Deno.test("a mistyped subcommand of any group gets a suggestion", () => {
  for (const group of program.commands) {
    for (const name of group.commands.map((command) => command.name())) {
      const line = `agentcore ${group.name()} ${name}${name.at(-1)} x`;
      assert.throws(() => parse(line), new RegExp(`Did you mean "${name}"`), line);
    }
  }
  assert.throws(() => parse("agentcore schedule rm news"), /Did you mean "remove"/);
  assert.throws(() => parse("agentcore memory delete 3"), /Did you mean "forget"/);
  assert.throws(() => parse("agentcore users xyzzy"), /It has list, add/);
  assert.equal(parse("agentcore eval runs --limit 1").reached, "agentcore eval run");
});
