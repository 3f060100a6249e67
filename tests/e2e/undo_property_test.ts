import * as fc from "fast-check";
import assert from "node:assert/strict";
import { call, eventually, installation, testWithShell } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { SLOW } from "../support/needs.ts";

const NAMES = ["a", "b", "c", "d/e", "d/big", "big"];
const PAST_THE_CAP = "x".repeat(2000);
/** Longer than a killed run is taken to outlive its last sign of life. */
const AFTER_DEATH_MS = 400;

const name = fc.constantFrom(...NAMES);
const edits = fc.array(fc.record({ name, large: fc.constantFrom(false, false, true) }), { maxLength: 2 });
const action = fc.tuple(fc.nat(8), name, name).map(([kind, x, y]) =>
  [
    ...[`rm ${x}`, `mv ${x} ${y}`, `echo run >> ${x}`, `cp ${x} ${y}`, `sed -i s/^/run/ ${x}`, "rm -r d; mkdir d"]
      .map((command) => call("shell", { command: `(${command}) 2>/dev/null; true` })),
    call("shell", { command: `(seq 900 > ${x}) 2>/dev/null; true` }),
    call("write_file", { path: x, content: "run\n" }),
    call("delete_file", { path: x }),
  ][kind]
);
const story = fc.record({
  turns: fc.array(fc.record({ edits, action }), { minLength: 3, maxLength: 6 }),
  ending: fc.constantFrom("done", "killed while thinking", "killed in a command"),
  later: edits,
  alone: name,
});

async function play({ turns, ending, later, alone }) {
  const read = (name) => site.workspace.has(name) ? site.workspace.read(name) : undefined;
  const look = () => Object.fromEntries(NAMES.map((name) => [name, read(name)]));
  const written = new Set();
  function save({ name, large }) {
    const text = `user ${written.size}${large ? PAST_THE_CAP : ""}\n`;
    written.add(text);
    site.workspace.write(name, text);
  }

  // What the run did is seen from outside: it is whatever differs between one reply and the next request.
  const touched = new Set();
  const overwritten = new Map();
  let beforeCall;
  function observe() {
    for (const name of NAMES.filter((name) => beforeCall && read(name) !== beforeCall[name])) {
      touched.add(name);
      if (lastSaved.get(name) === beforeCall[name] && beforeCall[name]) overwritten.set(name, beforeCall[name]);
    }
    beforeCall = undefined;
  }
  const lastSaved = new Map();
  const saveAll = (list) => list.forEach((edit) => (save(edit), lastSaved.set(edit.name, read(edit.name))));

  const left = [...turns];
  await using model = fakeOllama(() => {
    observe();
    const turn = left.shift();
    if (!turn && ending === "killed while thinking") running.child.kill("SIGKILL");
    if (!turn && ending !== "killed in a command") return "Done";
    saveAll(turn?.edits ?? []);
    beforeCall = look();
    return turn?.action ?? call("shell", { command: "(echo run >> a) 2>/dev/null; touch begun; sleep 60" });
  });
  using site = installation({ servers: [model], env: { AGENTCORE_SNAPSHOTS_MAX_FILE_MB: "0.001" } });
  saveAll(["a", "b", "d/e", "d/big", "big"].map((name) => ({ name, large: name.endsWith("big") })));

  const plan = site.plan([{ id: "work", prompt: "Work", tools: ["shell", "write_file", "delete_file"] }]);
  const running = site.start(["run", "--plan", plan, "--yes", "--no-audit", "--allow", "delete_file"]);
  let stopped = false;
  running.finished.finally(() => stopped = true);
  await eventually(() => stopped || site.workspace.has("begun"));
  if (!stopped) running.child.kill("SIGKILL");
  await running.finished;
  observe();
  if (!stopped || ending === "killed in a command") await new Promise((resolve) => setTimeout(resolve, AFTER_DEATH_MS));
  const edited = later.filter(({ name }) => !site.workspace.has("begun") || !touched.has(name));
  saveAll(edited);

  const { files } = await site.json("show", "last");
  assert.deepEqual(files.filter(({ path }) => NAMES.includes(path) && !touched.has(path)), []);
  const atEnd = look();
  const seen = new Set(Object.values(atEnd));
  async function undoAndRedo(...args) {
    const { code, out } = await site.run("undo", "last", ...args, "--json");
    for (const name of NAMES) {
      if (!touched.has(name)) assert.equal(read(name), atEnd[name], `undo touched ${name}`);
      seen.add(read(name));
    }
    if (code !== 2 && JSON.parse(out).files.length > 0) await site.run("undo", "last", ...args);
    assert.deepEqual(look(), atEnd, `undo ${args} was not taken back`);
  }
  await undoAndRedo("--force");
  if (touched.has(alone)) await undoAndRedo(alone);
  for (const [name, text] of overwritten) {
    if (!seen.has(text) && lastSaved.get(name) === text) await undoAndRedo(name);
    // A version that the user has since replaced with another is in the diff.
    const isKept = seen.has(text) ||
      lastSaved.get(name) !== text && (await site.run("diff", "last")).out.includes(text);
    assert.ok(isKept, `the user's ${name} is lost`);
  }
  return overwritten.size;
}

testWithShell("nothing that the user wrote is lost, and undo touches only what the run did", async () => {
  let overwritten = 0;
  for (const one of await fc.sample(story, { seed: 16, numRuns: SLOW ? 10 : 2 })) {
    overwritten += await play(one).catch((cause) => Promise.reject(new Error(JSON.stringify(one), { cause })));
  }
  assert.ok(overwritten > 0);
});
