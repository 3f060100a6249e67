import assert from "node:assert/strict";
import { lintCode } from "../../src/tools/code/lint.ts";
import { openFixture, testOn } from "../sandbox/fixture.ts";
import { testSettings } from "../support/settings.ts";

const CLEAN = { errors: [], warnings: [] };
/** Put together here, so that no scanner takes this file for a leak. */
const KEY = "ghp_" + "R7dKq2Lm9Vb4Tn6Wc1Ys8Hf3Jp5Ga0Zu7Ne2";
const places = (findings) => findings.map((finding) => finding.split(": ")[0]);

function linter(language, sandbox) {
  return (code, { files, allowed_imports } = {}) =>
    lintCode({ language, code, files }, {
      settings: testSettings({ sandbox: { allowed_imports } }),
      signal: new AbortController().signal,
      sandbox: () => Promise.resolve(sandbox),
    });
}

const typescript = linter("typescript");

Deno.test("valid TypeScript passes, however unusual", async () => {
  for (
    const code of [
      "#!/usr/bin/env -S deno run\nawait using x = await open(); export {};",
      "\ufeffconst id = <T,>(x: T) => <T> x satisfies T; enum E { A } namespace N { export const a = 1 }",
      'import data from "./a.json" with { type: "json" }; const r = /[\\p{L}--[a-z]]/v;',
      "@sealed class A { @field accessor x = 1; constructor(@inject private y: number) {} static { } #z?: 1n }",
      "function f(a: string): void; function f(a) {} interface f {} declare const c: number;",
      'const wrong: number = "a type error does not stop Deno"; class B { abstract m(): void }',
      '// eval("1")\nconst text = "Deno.remove(path)"; model.eval(); /a/.exec(text);',
    ]
  ) assert.deepEqual(await typescript(code), CLEAN, code);
  assert.deepEqual(await typescript("", { files: { "a.csv": "not (code", "view.tsx": "<p>hi</p>" } }), CLEAN);
});

Deno.test("a TypeScript syntax error has its file and line", async () => {
  const files = { "lib/a.ts": "\n\nconst s = 'open", "b.js": "let a = 1\nprint 'x'" };
  const { errors } = await typescript("const a = 1;\r\nif (a { }", { files });
  assert.deepEqual(places(errors), ["code:2", "lib/a.ts:3", "b.js:2"]);
  assert.equal(errors[0], 'code:2: syntax error: Unexpected token, expected ")"');
});

Deno.test("the allowlist covers every way to import in TypeScript", async () => {
  const allowed_imports = ["fs", "@scope/kit"];
  const fine =
    `import "node:fs/promises"; import "npm:@scope/kit@2/sub"; import "./own.ts"; import type { A } from "t";`;
  assert.deepEqual(await typescript(fine, { allowed_imports }), CLEAN);
  const lines = [
    'import "fs-extra"',
    'export * from "os"',
    'import("net")',
    'require("vm")',
    'import a = require("a")',
    "import(b)",
  ];
  const { errors } = await typescript(lines.join("\n"), { allowed_imports });
  assert.deepEqual(places(errors), lines.map((_, index) => `code:${index + 1}`));
  assert.equal(errors[0], "code:1: cannot import fs-extra. sandbox.allowed_imports lists: fs, @scope/kit");
  assert.deepEqual(await typescript(lines.join("\n")), CLEAN);
});

Deno.test("dangerous calls warn, and a pasted secret stops the call without being repeated", async () => {
  const code =
    'import { rm as wipe } from "node:fs/promises";\nwipe("a");\nglobalThis.eval("1");\nnew Deno.Command("ls");';
  const { errors, warnings } = await typescript(code, { files: { "keys.txt": `\n${KEY}` } });
  assert.deepEqual(warnings, [
    "code:2: fs.rm deletes files",
    "code:3: eval runs text as code",
    "code:4: Deno.Command starts a program",
  ]);
  assert.deepEqual(errors, [
    "keys.txt:2: this looks like a secret (github-token). Read it from an environment variable instead",
  ]);
  assert.equal((await typescript("eval(a);\n".repeat(500))).warnings.at(-1), "and 480 more");
});

Deno.test("code that cannot be checked runs, unless there is an allowlist to keep", async () => {
  const code = "[".repeat(50_000) + "]".repeat(50_000);
  const findings = ["code:1: could not be checked: it is too large or nested too deeply"];
  assert.deepEqual(await typescript(code), { errors: [], warnings: findings });
  assert.deepEqual(await typescript(code, { allowed_imports: [] }), { errors: findings, warnings: [] });
});

testOn.bubblewrap("Python is parsed in the sandbox, and neither it nor the workspace's code is run", async () => {
  const trap = "open('ran', 'w')";
  await using box = await openFixture("bubblewrap", { "work/json.py": trap, "work/sitecustomize.py": trap });
  const python = linter("python", box.sandbox);
  assert.deepEqual(await python(`\ufeff${trap}\nEND\nx = "é🎉 \\d $(touch ran) '''"  # eval(x)\nmodel.eval()`), CLEAN);
  assert.equal(box.root.has("work/ran"), false);

  const files = { "a.py": "\n\nreturn 1", "b.py": "if x:\npass", "data.csv": "(" };
  assert.deepEqual(places((await python("x = 1\nprint 'x'", { files })).errors), ["code:2", "a.py:3", "b.py:2"]);
});

testOn.bubblewrap("Python's imports and calls are judged under any alias", async () => {
  await using box = await openFixture("bubblewrap");
  const code = `from __future__ import annotations
import os.path, helper, pkg.part
from urllib import parse
from urllib import request
import subprocess as sp
from os import system as go
__import__("socket")
go("ls")
sp.run("ls", shell=True)
sp.run(["ls"])`;
  const files = { "helper.py": "import osmium", "pkg/part.py": "from . import other" };
  const { errors, warnings } = await linter("python", box.sandbox)(code, {
    files,
    allowed_imports: ["os", "urllib.parse"],
  });
  assert.deepEqual(places(errors), ["code:4", "code:5", "code:7", "helper.py:1"]);
  assert.deepEqual(warnings, [
    "code:8: os.system runs a shell command",
    "code:9: subprocess.run(shell=True) runs a shell command",
  ]);
});
