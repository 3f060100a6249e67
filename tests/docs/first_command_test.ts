import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { installation } from "./support/agentcore.ts";

const ROOT = join(import.meta.dirname, "..");
const read = (path) => Deno.readTextFileSync(join(ROOT, path));
const PAGES = [...Deno.readDirSync(join(ROOT, "docs"))].flatMap(({ name }) =>
  name.endsWith(".md") ? `docs/${name}` : []
);

Deno.test("the README's first command does what it says", async () => {
  const files = Object.fromEntries(
    ["totals.yaml", "sales.csv"].map((name) => [`docs/examples/${name}`, read(`docs/examples/${name}`)]),
  );
  using site = installation({ files });
  const [, command] = /^npx -y deno@[\d.]+ task agentcore (.*)/m.exec(read("README.md"));
  const run = await site.json(...command.split(" "));
  assert.deepEqual([run.code, run.audit.verdict, run.files], [0, "pass", [{ path: "totals.csv", change: "added" }]]);
});

Deno.test("every link between the pages leads somewhere, and the README lists them all", () => {
  for (const page of ["README.md", ...PAGES]) {
    for (const [, target] of read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
      assert.doesNotThrow(() => Deno.statSync(join(ROOT, dirname(page), target)), `${page} links to ${target}`);
    }
  }
  assert.deepEqual(PAGES.filter((page) => !read("README.md").includes(`(${page})`)), []);
});
