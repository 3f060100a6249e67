import assert from "node:assert/strict";
import { join } from "node:path";
import { DIST, installation } from "../support/agentcore.ts";
import { fakeOpenAi } from "../support/fake_models.ts";
import { wav } from "../support/media.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

function disposalsIn(folder) {
  const scripts = [...Deno.readDirSync(folder)].filter(({ name }) =>
    name.endsWith(".js") && !name.startsWith("assets-")
  );
  return scripts.flatMap(({ name }) => Deno.readTextFileSync(join(folder, name)).match(/\busing [\w$]+ ?=/g) ?? [])
    .length;
}

slow()("the build loses no `using`", async () => {
  using plain = tempFolder();
  const args = ["bundle", "--quiet", "--code-splitting", "--outdir", plain.path, "main.ts"];
  await new Deno.Command(Deno.execPath(), { args, cwd: join(import.meta.dirname, "../..") }).output();
  assert.ok(disposalsIn(plain.path) > 10);
  assert.equal(disposalsIn(DIST), disposalsIn(plain.path));
});

Deno.test("the build has React's production code, and not its development code", () => {
  const scripts = [...Deno.readDirSync(DIST)].filter(({ name }) => /^(?!assets-|devtools-).*\.js$/.test(name));
  const code = scripts.map(({ name }) => Deno.readTextFileSync(join(DIST, name))).join("\n");
  assert.ok(code.includes("Minified React error"));
  assert.ok(!code.includes("Invalid hook call"));
});

slow()("the libraries for media, pages, fractions and mail work in the bundle", async () => {
  const page = Buffer.from('<meta charset="windows-1251">\xe4\xe0', "latin1");
  const serve = () => new Response(page, { headers: { "content-type": "text/html" } });
  await using web = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, serve);
  await using server = fakeOpenAi(["Hello."], { models: ["whisper-1"] });
  const models = { transcribe: { model: "openai/whisper-1", unit_price: 0.06 } };
  using site = installation({
    servers: [server],
    home: { "config.yaml": JSON.stringify({ models }) },
    files: { note: wav(20), "a.pdf": "%PDF" },
  });
  const host = `127.0.0.1:${web.addr.port}`;
  const plan = site.plan([
    { id: "speech", tool: "transcribe", args: { path: "note" } },
    { id: "page", tool: "http_fetch", args: { url: `http://${host}/` } },
    { id: "sum", tool: "calculate", args: { expression: "0.1 + 0.2" } },
    { id: "mail", tool: "draft_email", args: { to: "a@example.com", subject: "Hi", body: "", attachments: ["a.pdf"] } },
  ]);
  const run = await site.json("run", "--plan", plan, "--yes", "--allow-host", host);
  assert.deepEqual(run.nodes.slice(0, 3).map(({ output }) => output), ["Hello.", "да", "0.3"]);
  assert.match(site.workspace.read("hi.eml"), /^Content-Type: application\/pdf/m);
  assert.equal(run.cost_usd.toFixed(2), "0.02", "20 seconds at 0.06 a minute");
});
