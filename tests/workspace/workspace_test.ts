import assert from "node:assert/strict";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { tempFolder } from "../support/temp.ts";
import { shell } from "./support.ts";

function layout() {
  const files = ["work/a", "work/sub/b", "work/data/.env", "work/data/outputs/1", "work-2/secret", "beside/c"];
  const folder = tempFolder(Object.fromEntries(files.map((name) => [name, ""])));
  shell(
    folder.join("work"),
    `ln -s ../work-2 out; ln -s ../work-2/new dangling; ln -s dangling chain; ln -s sub/b in; ln -s loop loop
     ln -s data peek; ln -s .git/hooks hooks; ln -s ../work-2/secret ../beside/leak; ln -s ../gitdata sub/.git`,
  );
  const options = {
    home: folder.join("work/data"),
    readable: ["beside", "work/data/outputs"].map((n) => folder.join(n)),
  };
  return { ...folder, open: (more) => openWorkspace(folder.join("work"), { ...options, ...more }) };
}

const denied = (promise, path) => assert.rejects(promise, { name: "DeniedError" }, path);

Deno.test("a workspace must be a folder, and not the data folder", async () => {
  using folder = tempFolder({ file: "" });
  for (const [name, message] of [["nothing", /no such folder/], ["file", /is a file/], [".", /own data/]]) {
    await assert.rejects(openWorkspace(folder.join(name), { home: folder.path }), { name: "InputError", message });
  }
});

Deno.test("paths inside resolve to where they really lead", async () => {
  using folder = layout();
  const workspace = await folder.open();
  const leads = { "sub/../a": "a", in: "sub/b", "new/deep": "new/deep", "..x": "..x", [folder.join("work/a")]: "a" };
  for (const [path, real] of Object.entries({ ...leads, ".gitignore": ".gitignore", database: "database" })) {
    assert.equal(await workspace.resolve(path, "write"), folder.join("work", real));
  }
  assert.equal(await workspace.resolve("out", "delete"), folder.join("work/out"));
  await assert.rejects(workspace.resolve("loop", "read"), /loop/);
  await assert.rejects(workspace.resolve("a\0", "read"), { name: "ToolError" });
});

Deno.test("no path leads outside, or into agentcore's data", async () => {
  using folder = layout();
  const workspace = await folder.open();
  const outside = ["..", "../work-2/secret", folder.join("work-2"), "~/x", "out/secret", "out/new/x", "out/../x"];
  for (const path of [...outside, "no/../out/secret", "data", "data/.env", "DATA/.env", "peek/.env"]) {
    for (const access of ["read", "write", "delete"]) await denied(workspace.resolve(path, access), path);
  }
  for (const path of ["dangling", "chain"]) await denied(workspace.resolve(path, "write"), path);
});

Deno.test("readable folders can only be read, and their links are checked too", async () => {
  using folder = layout();
  const workspace = await folder.open();
  for (const path of [folder.join("beside/c"), folder.join("work/data/outputs/1")]) {
    assert.equal(await workspace.resolve(path, "read"), path);
    await denied(workspace.resolve(path, "write"), path);
  }
  await denied(workspace.resolve(folder.join("beside/leak"), "read"));
});

Deno.test(".git is read-only unless granted, and its hooks and config always are", async () => {
  using folder = layout();
  const [usual, granted] = [await folder.open(), await folder.open({ git: true })];
  for (const path of [".git/HEAD", "x/y/.GIT/index", ".g\u200cit/HEAD", "sub/.git/HEAD", ".git/refs/heads/config"]) {
    await usual.resolve(path, "read");
    await denied(usual.resolve(path, "write"), path);
    await denied(usual.resolve(path, "delete"), path);
    await granted.resolve(path, "write");
  }
  const controls = [".git/config", ".git/Hooks/pre-commit", "hooks/pre-push", ".git/modules/m/config", "x/.git"];
  for (const path of [...controls, ".git/commondir", "sub/.git/config"]) {
    await denied(granted.resolve(path, "write"), path);
  }
});
