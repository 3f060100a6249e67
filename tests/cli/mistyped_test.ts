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
  assert.throws(() => parse("agentcore daemon stop"), /Did you mean "uninstall"/);
  assert.throws(() => parse("agentcore schedule stop news"), /Did you mean "pause"/);
  assert.throws(() => parse("agentcore users xyzzy"), /It has list, add/);
  assert.equal(parse("agentcore eval runs --limit 1").reached, "agentcore eval run");
});

Deno.test("a task with no command, or a command of another program, is told what to use", () => {
  assert.throws(() => parse('agentcore "fix the failing test"'), /agentcore run 'fix the failing test'/);
  assert.throws(() => parse("agentcore fix the failing test"), /Start a task with `agentcore run/);
  assert.throws(() => parse("agentcore --continue"), /`agentcore --help` lists the commands/);
  assert.throws(() => parse("agentcore help undo"), /Use `agentcore undo --help`/);
  assert.throws(() => parse("agentcore models"), /'models'\n`agentcore doctor` shows the models/);
  assert.throws(() => parse("agentcore docter"), /Did you mean doctor/);
});

Deno.test("a missing argument is followed by an example", () => {
  assert.throws(() => parse("agentcore undo"), /argument 'run'\nExample: agentcore undo last/);
});
