/**
 * The first snapshot of 100,000 small files against `tar cf` with a sync, and a shell step's bookkeeping in a workspace
 * of 20,000 against `git status`. It fails above three times the first, or once the second. FILES=10000 makes
 * both trees a tenth of that size.
 */

import { keys } from "../../src/protocol/keys.ts";
import { Spans } from "../../src/run/spans.ts";
import { Steps } from "../../src/run/steps.ts";
import { openSnapshots } from "../../src/workspace/snapshots.ts";
import { inProcess } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";
import { DEFAULTS, settle, shell } from "../workspace/support.ts";

const FILES_PER_FOLDER = 20;
const FILES = Number(Deno.env.get("FILES") ?? 100_000);

async function timeMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function fill(root, files) {
  for (let file = 0; file < files; file++) {
    const folder = Math.floor(file / FILES_PER_FOLDER);
    const path = `${root.path}/package${folder % 40}/module${folder}`;
    if (file % FILES_PER_FOLDER === 0) Deno.mkdirSync(path, { recursive: true });
    Deno.writeTextFileSync(`${path}/file${file}.txt`, `line of file ${file}\n`.repeat(50));
  }
  shell(root.path, "sync -f .");
  // Neither git nor a snapshot trusts the times of a file that was written a moment ago.
  await settle();
}

/** Runs the trials in turn, and compares each with the first. A trial returns its time. */
async function compare(trials, { rounds, atMost }) {
  const times = Object.keys(trials).map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, trial] of Object.values(trials).entries()) times[index].push(await trial(round));
  }
  const medians = times.map((values) => values.toSorted((a, b) => a - b)[rounds >> 1]);
  for (const [index, name] of Object.keys(trials).entries()) {
    const ratio = medians[index] / medians[0];
    console.log(`${name}: ${medians[index].toFixed(1)} ms, ratio ${ratio.toFixed(2)}`);
    if (ratio > atMost) Deno.exitCode = 1;
  }
}

async function firstSnapshot() {
  using root = tempFolder();
  await fill(root, FILES);
  await compare({
    async "tar cf, with a sync"() {
      using out = tempFolder();
      return await timeMs(() => shell(root.path, `tar cf ${out.join("t")} .; sync ${out.join("t")}`));
    },
    "first snapshot, in a fresh process"() {
      using home = tempFolder();
      return Number(shell(".", `${Deno.execPath()} run -A ${import.meta.filename} ${root.path} ${home.path}`));
    },
  }, { rounds: 3, atMost: 3 });
}

async function shellStep() {
  using site = await inProcess();
  const { workspace, service } = site;
  await fill(workspace, FILES / 5);
  shell(
    workspace.path,
    "git init -q; git add .; git -c gc.auto=0 -c user.name=b -c user.email=b@localhost commit -qm Files",
  );
  shell(workspace.path, "git status; sync -f .");
  const { id } = await site.start("1 + 1");
  const steps = new Steps(service.store.journal, await service.store.journal.readOriginals(id));
  const spans = new Spans(service, steps, new AbortController().signal);
  let calls = 0;
  const step = (work) =>
    timeMs(async () => {
      await spans.begin({ git: false, goesOn: () => false });
      const intent = keys.intent(keys.nodeCall("bench", ++calls), 1);
      await steps.record(intent, { type: "tool.started", tool: "shell", args: {}, sideEffect: true });
      work();
      await spans.end();
    });
  await step(() => {});
  await compare({
    "git status": () => timeMs(() => shell(workspace.path, "exec git status")),
    "a step that changes nothing": () => step(() => {}),
    "a step that changes a file": (round) => step(() => workspace.write("package3/module3/file60.txt", `${round}`)),
  }, { rounds: 21, atMost: 1 });
  spans.finish();
}

if (Deno.args.length === 2) {
  const [root, home] = Deno.args;
  console.log(String(await timeMs(() => openSnapshots({ root, home, settings: DEFAULTS }).take({ watch: true }))));
} else {
  await firstSnapshot();
  await shellStep();
}
