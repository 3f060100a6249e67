import assert from "node:assert/strict";
import { DeniedError } from "../../src/base/errors.ts";
import { searchFiles } from "../../src/tools/text/tools.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { call, inFolder } from "./call.ts";

const search = async (folder, pattern, path) => call(searchFiles, { pattern, path }, await inFolder(folder));

Deno.test("search_files finds lines in text files, and nothing in binaries, .git or our own data", async () => {
  using folder = tempFolder({
    "b/c.py": "x = 1\r\nprint(Total(x))\r\n",
    "a.txt": "total",
    "image.png": "\0total",
    ".git/config": "total",
    ".agentcore/.env": "total",
    "node_modules/m.js": "total",
  });
  assert.equal(await search(folder, "total"), "a.txt:1:total\nb/c.py:2:print(Total(x))");
  assert.equal(await search(folder, "Total"), "b/c.py:2:print(Total(x))");
  assert.equal(await search(folder, "total("), "b/c.py:2:print(Total(x))");
  assert.equal(await search(folder, "\\d$", "b/c.py"), "b/c.py:1:x = 1");
  assert.equal(await search(folder, "total", "node_modules"), "node_modules/m.js:1:total");
  assert.equal(await search(folder, "absent"), "No matches.");
  await assert.rejects(search(folder, "x", "nowhere"), /Cannot search "nowhere": no such file/);
});

Deno.test("search_files follows links only inside the workspace, and each file once", async () => {
  using outside = tempFolder({ "canary.txt": "word" });
  using folder = tempFolder({ "z/real.txt": "word" });
  const links = { out: outside.path, file: outside.join("canary.txt"), loop: ".", alias: "z", broken: "gone" };
  for (const [name, target] of Object.entries(links)) Deno.symlinkSync(target, folder.join(name));
  assert.equal(await search(folder, "word"), "z/real.txt:1:word");
  assert.equal(await search(folder, "word", "alias"), "alias/real.txt:1:word");
  for (const path of ["out", "file", "..", outside.path]) {
    await assert.rejects(search(folder, "word", path), DeniedError);
  }
});

slow()("search_files bounds its output and its time", async () => {
  const padding = "pad ".repeat(5_000);
  using folder = tempFolder({
    many: "hit\n".repeat(999),
    wide: `${padding}pin ${padding}`,
    slow: "a".repeat(60) + "!",
  });
  const lines = (await search(folder, "hit")).split("\n");
  assert.deepEqual(lines.slice(199), ["many:200:hit", "[Stopped after 200 matches. Narrow the pattern or the path]"]);
  assert.match(await search(folder, "pin"), /^wide:1:….{90,110}pin.{190,210}…$/);
  await assert.rejects(search(folder, "(a+)+$"), /too costly/);
});

Deno.test("search_files honours every .gitignore above a file, unless the path names what is ignored", async () => {
  const names = ["a.py", "a.log", "dist/b.py", "lib/keep.log", "lib/gen.py", "lib/dist/c.py", "lib/local.py", "gen.py"];
  using folder = tempFolder({
    ...Object.fromEntries(names.map((name) => [name, "needle"])),
    ".git/info/exclude": "local.py",
    ".gitignore": "\ufeff*.log\r\ndist/\r\n",
    "lib/.gitignore": "!keep.log\n/gen.py\n!dist/\n",
  });
  const found = async (args, root = folder) =>
    (await call(searchFiles, { pattern: "needle", ...args }, await inFolder(root))).replaceAll(":1:needle", "").split(
      "\n",
    );
  assert.deepEqual(await found({}), ["a.py", "gen.py", "lib/dist/c.py", "lib/keep.log"]);
  assert.deepEqual(await found({ path: "dist" }), ["dist/b.py"]);
  assert.deepEqual(await found({}, { ...folder, path: folder.join("lib") }), ["dist/c.py", "keep.log"]);
  assert.deepEqual(await found({ glob: "*.{log,txt}" }), ["lib/keep.log"]);
  assert.deepEqual(await found({ glob: "lib/**/*.py" }), ["lib/dist/c.py"]);
  assert.deepEqual(await found({ glob: "!*.py" }), ["lib/keep.log"]);
});

Deno.test("search_files gives the lines around a match once, as grep does", async () => {
  using folder = tempFolder({ "a": "x\n2\nx\n4\n5\n6\nx\n" });
  assert.equal(
    await call(searchFiles, { pattern: "x", context: 1 }, await inFolder(folder)),
    "a:1:x\na-2-2\na:3:x\na-4-4\n--\na-6-6\na:7:x",
  );
});
