import assert from "node:assert/strict";

const FILES = [
  ".ci/run",
  ".github/workflows/binary.yaml",
  ".tasks/prepare.sh",
  "README.md",
  "docs/install.md",
  "package.json",
  "sandbox/guest/Dockerfile",
];

Deno.test("one version of Deno builds, tests and runs agentcore", () => {
  const versions = FILES.flatMap((file) => {
    const text = Deno.readTextFileSync(new URL(`../../${file}`, import.meta.url));
    return text.match(/(?<=deno@|deno==|deno-version: |"@deno\/[\w-]+": ")[\d.]+/g) ?? `none in ${file}`;
  });
  assert.deepEqual([...new Set(versions)], [versions[0]]);
});
