/** A second snapshot of an unchanged workspace, against `git status` on the same tree. Fails above three times. */

import { openSnapshots } from "../../src/workspace/snapshots.ts";
import { tempFolder } from "../support/temp.ts";

const FILES = 20_000;
const FILES_PER_FOLDER = 20;
const ROUNDS = 11;
const MAX_RATIO = 3;
const settings = { enabled: true, max_file_mb: 100, max_total_mb: 2000, keep_days: 30, exclude: [] };

async function timeMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

function run(command, args, cwd) {
  const env = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const { success, stdout } = new Deno.Command(command, { args, cwd, env, stderr: "inherit" }).outputSync();
  if (!success) throw new Error(`${command} ${args.join(" ")} failed`);
  return new TextDecoder().decode(stdout);
}

const takeMs = (root, home) => timeMs(() => openSnapshots({ root, home, settings }).take());
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function compare() {
  using root = tempFolder();
  using home = tempFolder();
  for (let file = 0; file < FILES; file++) {
    const folder = Math.floor(file / FILES_PER_FOLDER);
    root.write(`package${folder % 40}/module${folder}/file${file}.txt`, `line of file ${file}\n`.repeat(50));
  }
  // Neither git nor a snapshot trusts the times of a file that was written a moment ago.
  await new Promise((resolve) => setTimeout(resolve, 2100));
  const git = (...args) => run("git", args, root.path);
  git("init", "-q");
  git("add", ".");
  git("-c", "gc.auto=0", "-c", "user.name=bench", "-c", "user.email=bench@localhost", "commit", "-qm", "Files");
  git("status");
  console.log(`first snapshot of ${FILES} files: ${(await takeMs(root.path, home.path)).toFixed(0)} ms`);

  const times = { "git status": [], "snapshot, same process": [], "snapshot, fresh process": [] };
  for (let round = 0; round < ROUNDS; round++) {
    times["git status"].push(await timeMs(() => git("status")));
    times["snapshot, same process"].push(await takeMs(root.path, home.path));
    const child = run(Deno.execPath(), ["run", "-A", import.meta.filename, root.path, home.path]);
    times["snapshot, fresh process"].push(Number(child));
  }
  for (const [name, values] of Object.entries(times)) {
    const ratio = median(values) / median(times["git status"]);
    console.log(`${name}: ${median(values).toFixed(0)} ms, ratio ${ratio.toFixed(2)}`);
    if (ratio > MAX_RATIO) Deno.exitCode = 1;
  }
}

if (Deno.args.length > 0) console.log(String(await takeMs(...Deno.args)));
else await compare();
