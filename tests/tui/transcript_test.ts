import assert from "node:assert/strict";
import { RunTranscript } from "../../tui/run/transcript.ts";
import { textOf } from "../../tui/text/rows.ts";

Deno.test("a failed command shows the end of its output, also when it wrote to standard error", () => {
  const entry = {
    type: "tool.finished",
    tool: "shell",
    outcome: "failed",
    error: "Exit status 1",
    output: "python3: No module named pytest\n",
    stderr: "Part 1 of a pipeline failed with status 1.\n",
  };
  const shown = new RunTranscript().rowsFor(entry, { nodes: new Map() }, 80).map(textOf).join("\n");
  assert.match(shown, /Exit status 1\n.*No module named pytest\n.*Part 1 of a pipeline/);
});
