/**
 * Runs eval files through the built agentcore and through pi with one local model, and prints the table of docs/evals.md.
 * Both are judged by the same code. pi has no sandbox, so use a machine that you can spare.
 *
 *   deno run -A tests/bench/local_model.ts [--only agentcore|pi] URL MODEL FILE...
 *
 * URL is that of an OpenAI-compatible server, such as http://127.0.0.1:11434/v1.
 */
import { rmSync } from "node:fs";
import { dirname, join, parse, resolve } from "node:path";
import { parseArgs } from "node:util";
import { copyFolder, folderOf, strayChange } from "../../src/evals/folder.ts";
import { judge } from "../../src/evals/judge.ts";
import { parseTasks } from "../../src/evals/tasks.ts";
import { copyWorkspace } from "../../src/workspace/copy.ts";
import { inProcess } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";
import { installPeers, NODE_FOLDER, PEERS_FOLDER } from "./speed/peers.ts";

const TASK_MS = 5 * 60_000;
/** A longer reply from a small model is a loop of words. agentcore sets limits of its own. */
const PI_REPLY_TOKENS = 500;

const { values: { only }, positionals: [url, model, ...files] } = parseArgs({
  options: { only: { type: "string" } },
  allowPositionals: true,
});
if (files.length === 0) throw new Error("Name the server's URL, a model, and then the eval files");
await installPeers();
using site = await inProcess({ env: { OPENAI_BASE_URL: url, AGENTCORE_NODE_TIMEOUT: String(TASK_MS / 1000) } });

async function agentcore(file) {
  const { code, err, results } = await site.json("eval", file, "--model", `openai/${model}`);
  if (code !== 0) throw new Error(err);
  return results;
}

async function pi(file) {
  const results = [];
  for (const task of tasksOf(file)) results.push(await askPi(file, task));
  return results;
}

async function askPi(file, task) {
  const models = [{ id: model, maxTokens: PI_REPLY_TOKENS }];
  const provider = { baseUrl: url, api: "openai-completions", apiKey: "none", models };
  using home = tempFolder({ ".pi/agent/models.json": JSON.stringify({ providers: { local: provider } }) });
  // pi's prompt names the folder. With the same one each time, the server need not read that prompt again.
  const [start, workspace] = [site.user.join("start"), site.user.join("work")];
  for (const folder of [start, workspace]) rmSync(folder, { recursive: true, force: true });
  Deno.mkdirSync(start);
  const given = task.folder ? copyFolder(folderOf(file, task.folder), start) : [];
  for (const [name, text] of Object.entries(task.files)) {
    Deno.mkdirSync(dirname(join(start, name)), { recursive: true });
    Deno.writeTextFileSync(join(start, name), text);
  }
  const changes = copyWorkspace(start, home.path, workspace);

  const startedAt = performance.now();
  const { success, stdout, stderr } = await new Deno.Command(join(PEERS_FOLDER, "node_modules/.bin/pi"), {
    args: ["--offline", "--provider", "local", "--model", model, "-p", task.task],
    cwd: workspace,
    clearEnv: true,
    env: { HOME: home.path, PATH: `${NODE_FOLDER}/bin:${site.environment.PATH}` },
    stdin: "null",
    signal: AbortSignal.timeout(TASK_MS),
  }).output();
  const seconds = (performance.now() - startedAt) / 1000;
  const [answer, error] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  const status = success ? "done" : "failed";
  const run = { status, stop: success ? { answer } : { error }, files: changes().files, workspace, request: {} };
  const reason = await judge(site.service, task, run, AbortSignal.timeout(TASK_MS)) ?? strayChange(task, given, run);
  return { id: task.id, passed: reason === undefined, reason, status, answer, seconds };
}

const tasksOf = (file) => parseTasks(Deno.readTextFileSync(file), file);

console.log("| Tasks | Agent | Right | Wrong among those delivered | Minutes |\n| --- | --- | --- | --- | --- |");
for (const file of files.map((file) => resolve(file))) {
  for (const agent of [agentcore, pi].filter(({ name }) => name === (only ?? name))) {
    const results = await agent(file);
    for (const { id, status, reason, answer } of results) console.error(JSON.stringify({ id, status, reason, answer }));
    const delivered = results.filter(({ status }) => status === "done");
    const cells = [
      parse(file).name,
      agent.name,
      `${results.filter(({ passed }) => passed).length} of ${results.length}`,
      `${delivered.filter(({ passed }) => !passed).length} of ${delivered.length}`,
      (results.reduce((sum, { seconds }) => sum + seconds, 0) / 60).toFixed(1),
    ];
    console.log(`| ${cells.join(" | ")} |`);
  }
}
