import assert from "node:assert/strict";
import { filesAskedFor } from "../../src/context/file_names.ts";

Deno.test("the files that a task asks for are found, and those that it only reads are not", () => {
  const cases = {
    "total the amounts in sales.csv by region and write totals.csv": ["totals.csv"],
    "Save the result to `out/result.json`.": ["out/result.json"],
    "create a file called notes.txt with a greeting": ["notes.txt"],
    "write a summary of notes.txt": [],
    "write the lines from a.txt in upper case": [],
    "do not write totals.csv": [],
    "if there are errors, write errors.txt": [],
    "write a script that can export data.csv": [],
    "create an empty file named a.txt": [],
    "how do I create package.json?": [],
    "create a Node.js server": [],
    "write to me@example.com": [],
  };
  for (const [task, files] of Object.entries(cases)) assert.deepEqual(filesAskedFor(task), files, task);
});
