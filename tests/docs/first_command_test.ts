import assert from "node:assert/strict";
import { installation } from "../support/agentcore.ts";
import { slow } from "../support/needs.ts";
import { read } from "./manual.ts";

slow()("the README's first command does what it says", async () => {
  const files = Object.fromEntries(
    ["totals.yaml", "sales.csv"].map((name) => [`docs/examples/${name}`, read(`docs/examples/${name}`)]),
  );
  using site = installation({ files });
  const [, command] = /^npx -y deno@[\d.]+ task agentcore (.*)/m.exec(read("README.md"));
  const run = await site.json(...command.split(" "));
  assert.deepEqual([run.code, run.audit.verdict, run.files], [0, "pass", [{ path: "totals.csv", change: "added" }]]);
});
