import assert from "node:assert/strict";
import { join } from "node:path";
import { DIST } from "../support/agentcore.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

function disposalsIn(folder) {
  const scripts = [...Deno.readDirSync(folder)].filter(({ name }) =>
    name.endsWith(".js") && !name.startsWith("assets-")
  );
  return scripts.flatMap(({ name }) => Deno.readTextFileSync(join(folder, name)).match(/\busing [\w$]+ ?=/g) ?? [])
    .length;
}

slow()("minifying loses no `using`; where it would, use closing()", async () => {
  using plain = tempFolder();
  const args = ["bundle", "--quiet", "--code-splitting", "--outdir", plain.path, "main.ts"];
  await new Deno.Command(Deno.execPath(), { args, cwd: join(import.meta.dirname, "../..") }).output();
  assert.ok(disposalsIn(plain.path) > 10);
  assert.equal(disposalsIn(DIST), disposalsIn(plain.path));
});
