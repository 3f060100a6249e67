import assert from "node:assert/strict";
import { filesAskedFor, filesClaimed } from "../../src/pipeline/audit/claims.ts";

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

Deno.test("a claim to have written a file is found, and a mention or a denial is not", () => {
  const cases = {
    "I wrote totals.csv.": ["totals.csv"],
    "I read sales.csv and saved the totals to **totals.csv**": ["totals.csv"],
    "The file `report.md` has been created successfully.": ["report.md"],
    "The totals by region are written in totals.csv": ["totals.csv"],
    "Done! Created a.txt.\nAlso wrote docs/b.md": ["a.txt", "docs/b.md"],
    "I could not have written totals.csv, since the folder is read-only.": [],
    "I haven't saved totals.csv": [],
    "sales.csv has 7 rows.": [],
    "I created a summary of sales.csv": [],
    "```\n# created out.txt\n```": [],
  };
  for (const [answer, files] of Object.entries(cases)) assert.deepEqual(filesClaimed(answer), files, answer);
});
