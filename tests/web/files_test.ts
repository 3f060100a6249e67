import assert from "node:assert/strict";
import { dashboardFile } from "../../src/web/files.ts";
import { slow } from "../support/needs.ts";

slow()("from source, the page and each file that it names are served under a strict policy", async () => {
  const page = await dashboardFile("/");
  const policy = page.headers.get("content-security-policy");
  assert.match(policy, /default-src 'none'.*frame-ancestors 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*|https?:|data:/);

  const paths = [...(await page.text()).matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => path);
  const types = [];
  for (const path of paths) {
    const file = await dashboardFile(path);
    assert.ok((await file.text()).length > 100, path);
    types.push(file.headers.get("content-type").split(";")[0]);
  }
  assert.deepEqual(types, ["image/svg+xml", "text/css", "text/javascript"]);
});

Deno.test("no other path is served", async () => {
  for (const path of ["", "/api/plans", "/assets/", "/assets/main.tsx", "/assets/../files.ts", "constructor"]) {
    assert.equal(await dashboardFile(path), undefined, path);
  }
});
