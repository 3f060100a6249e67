import assert from "node:assert/strict";
import { createRedactor } from "../../src/config/secrets.ts";
import { defaultSettings } from "../../src/config/settings.ts";
import { pathsToSend, readOutgoing } from "../../src/telegram/files_out.ts";
import { tempFolder } from "../support/temp.ts";

const SECRET = "hunter2-Zq81-very-secret";

Deno.test("only regular files of the workspace go out, and none with a secret in it", async () => {
  using folder = tempFolder({
    "outside/private.txt": "private",
    "work/text.txt": `key ${SECRET}`,
    "work/picture.png": new Uint8Array([137, 80, 0, 255]),
    "work/data.bin": Buffer.from(`\xff\0${SECRET}`, "latin1"),
    "work/wide.txt": Buffer.from(SECRET, "utf16le"),
    "work/empty.txt": "",
    "work/huge.bin": "",
    "work/folder/a": "a",
  });
  Deno.truncateSync(folder.join("work/huge.bin"), 51e6);
  Deno.symlinkSync("../outside/private.txt", folder.join("work/link.txt"));
  Deno.symlinkSync("../outside", folder.join("work/linked"));
  Deno.linkSync(folder.join("outside/private.txt"), folder.join("work/hard.txt"));
  new Deno.Command("mkfifo", { args: [folder.join("work/pipe")] }).outputSync();
  const redactor = createRedactor({ ...defaultSettings(folder.path), env: { SHOP_TOKEN: SECRET } });
  const read = (path) => readOutgoing(folder.join("work"), path, redactor);

  assert.equal((await read("text.txt")).bytes.toString(), "key [redacted:SHOP_TOKEN]");
  assert.deepEqual([...(await read("picture.png")).bytes], [137, 80, 0, 255]);
  const reasons = {
    "data.bin": /secret/,
    "wide.txt": /secret/,
    "link.txt": /link/,
    "linked/private.txt": /link/,
    "hard.txt": /link/,
    "../outside/private.txt": /link/,
    "pipe": /not a regular file/,
    "folder": /not a regular file/,
    "empty.txt": /empty/,
    "huge.bin": /50 MB/,
    "missing.txt": /no such file/i,
  };
  for (const [path, reason] of Object.entries(reasons)) assert.match((await read(path)).heldBack, reason, path);
});

Deno.test("sorting a folder does not upload it, but a renamed attachment comes back", () => {
  const files = [{ path: "a", change: "deleted" }, { path: "b", change: "added", from: "a" }, {
    path: "c",
    change: "added",
  }];
  assert.deepEqual(pathsToSend({ files, request: {} }), ["c"]);
  assert.deepEqual(pathsToSend({ files, request: { files: ["a"] } }), ["b", "c"]);
});
