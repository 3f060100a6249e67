import assert from "node:assert/strict";
import { basename, dirname } from "node:path";
import { slow } from "../support/needs.ts";
import { copyOfSource, sh } from "./source.ts";

/** Of each kind of file that the product needs besides its code. */
const FOLDERS = ["src/small_models/prompts", "src/store/migrations", "sandbox/guest"];
const PAGE = ["src/web/page/index.html", "src/web/page/icon.svg"];

function filesIn(folder) {
  return [...Deno.readDirSync(folder)].filter(({ name }) => name !== "__pycache__")
    .flatMap(({ name, isDirectory }) => isDirectory ? filesIn(`${folder}/${name}`) : `${folder}/${name}`);
}

/** The longest stretch that reads the same in a string literal. */
const markOf = (text) => text.match(/[\w .,:;()=/-]+/g).reduce((a, b) => b.length > a.length ? b : a);

slow()("the binary's payload holds all that agentcore needs, and no path of the source", async () => {
  using source = copyOfSource();
  const root = source.join("agentcore");
  // Any small program can carry the payload in place of Deno's runtime, which then need not be downloaded.
  const env = { DENORT_BIN: "/usr/bin/true", PATH: `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}` };
  await sh("deno task compile", root, env);
  const payload = source.read("agentcore/dist/bin/agentcore");

  // The bundler leaves a chunk that nothing imports.
  const chunks = filesIn(`${root}/dist`).filter((path) => path.endsWith(".js") && payload.includes(basename(path)));
  const texts = [
    ...FOLDERS.flatMap((folder) => filesIn(`${root}/${folder}`)),
    ...PAGE.map((path) => `${root}/${path}`),
  ];
  assert.ok(chunks.length > 50 && texts.length > 15);
  assert.deepEqual(chunks.filter((path) => !payload.includes(Deno.readTextFileSync(path))), []);
  assert.deepEqual(texts.filter((path) => !payload.includes(markOf(Deno.readTextFileSync(path)))), []);
  assert.ok(!payload.includes(source.path));
  const bundled = chunks.reduce((sum, path) => sum + Deno.statSync(path).size, 0);
  assert.ok(payload.length < bundled + 3e6, "packages were embedded beside the bundle");
});
