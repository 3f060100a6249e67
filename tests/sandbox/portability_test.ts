import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { prepareTypescript, writeDenoConfig } from "../../sandbox/typescript.ts";
import { WORKER_ARGUMENT } from "../../sandbox/worker_argument.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { startServer } from "./egress/loopback.ts";
import { dockerHost, policyIn, testOn } from "./fixture.ts";

const DRIVE = fileURLToPath(import.meta.resolve("./drive.ts"));
const NOBODY = 65534;

async function outputOf(program, options) {
  const { code, stdout, stderr } = await new Deno.Command(program, options).output();
  return { code, output: await new Blob([stdout, stderr]).text() };
}

for (const [backend, test] of Object.entries(testOn)) {
  test(`${backend}: works from a bundle, for a user who is not root`, async () => {
    using root = tempFolder({ "secret": "", "work/.git/config": "" });
    await using server = startServer(() => new Response("fetched"));
    const bundle = ["bundle", "--quiet", "--minify", "--code-splitting", "--outdir", root.join("dist"), DRIVE];
    assert.equal((await outputOf(Deno.execPath(), { args: bundle })).code, 0);
    const policy = policyIn(root, backend);
    let [deno, user] = [Deno.execPath(), {}];
    if (Deno.uid() === 0) {
      // Root's own deno may lie where no one else can reach it. If this process wrote the copy, a parallel test's child could
      // inherit it while it is open for writing, and then it could not be run.
      await outputOf("cp", { args: [deno, deno = root.join("deno")] });
      await outputOf("chown", { args: ["-R", String(NOBODY), root.path] });
      user = { uid: NOBODY, gid: backend === "docker" ? Deno.statSync(new URL(dockerHost).pathname).gid : NOBODY };
    }
    const code = `Deno.writeTextFileSync("out", await (await fetch("http://site.test:${server.port}")).text());
      const refused = (attempt) => attempt.then(() => false, () => true);
      console.log(Deno.uid(), await refused(Deno.readFile("../secret")), await refused(Deno.writeTextFile(".git/config", "x")));`;

    const { output } = await outputOf(deno, {
      args: [
        "run",
        "-A",
        "--no-config",
        "dist/drive.js",
        JSON.stringify(policy),
        JSON.stringify({ language: "typescript", code }),
      ],
      cwd: root.path,
      env: { HOME: root.join("user"), DENO_NO_UPDATE_CHECK: "1" },
      clearEnv: true,
      ...user,
    });

    const uid = user.uid ?? Deno.uid();
    assert.equal(output, `${uid} true true\n`);
    assert.deepEqual([root.read("work/out"), Deno.statSync(root.join("work/out")).uid], ["fetched", uid]);
  });
}

slow()("with no real deno, a narrowed worker runs the program to its end and gives its exit status", async () => {
  using root = tempFolder({
    "secret": "s",
    "work/a": "A",
    "job/code/util.ts": "export const n: number = 1",
    "job/code/__main__.ts": "",
    "job/package.json": "{}",
    "job/node_modules/old/package.json": "{}",
    "work/lib/mine.ts": `import { two } from "old"; export const mine: number = two;`,
    "job/node_modules/old/index.js": `exports.two = require("./two.js");`,
    "job/node_modules/old/two.js": "module.exports = 2;",
    "job/node_modules/@a/new/package.json": `{ "type": "module", "exports": "./main.js" }`,
    "job/node_modules/@a/new/main.js": `export { default } from "./three.js";`,
    "job/node_modules/@a/new/three.js": "export default 3;",
  });
  const [folder, workspace] = [root.join("job"), root.join("work")];
  const [, ...args] = prepareTypescript(folder, root.join("packages"), undefined);
  assert.deepEqual(args, [WORKER_ARGUMENT, folder]);
  writeDenoConfig(folder, workspace, {
    read: { allow: [folder, workspace] },
    write: { allow: [workspace] },
    net: false,
  });
  const run = (code) => {
    root.write("job/code/__main__.ts", code);
    const flags = ["run", "-A", "--no-check", "--no-config", "--no-npm", "--no-remote", "--unstable-worker-options"];
    return outputOf(Deno.execPath(), { args: [...flags, DRIVE, ...args], cwd: workspace, env: { NO_COLOR: "1" } });
  };

  const late = `import { n } from "./util.ts"; setTimeout(() => console.log(n, Deno.readTextFileSync("a")), 20)`;
  assert.deepEqual(await run(late), { code: 0, output: "1 A\n" });
  const imports =
    `import { mine } from "./lib/mine.ts"; import three from "npm:@a/new@1"; import { sep } from "node:path";
    console.log(mine, three, require("old").two, sep)`;
  assert.deepEqual(await run(imports), { code: 0, output: "2 3 2 /\n" });
  assert.deepEqual(await run("console.log('bye'); Deno.exit(3)"), { code: 3, output: "bye\n" });
  const denied = await run("Deno.readTextFileSync('../secret')");
  assert.equal(denied.code, 1);
  assert.match(denied.output, /Requires read access/);
});
