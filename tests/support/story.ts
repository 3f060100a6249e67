/** One run with every kind of step, for the tests that stop it at any point. Each side effect leaves one mark. */
import assert from "node:assert/strict";
import { answerApproval } from "../../src/lifecycle/control.ts";
import { call, fail, PASS } from "./agentcore.ts";
import { byPurpose, lastText } from "./service.ts";

const NAMES = ["one", "two", "three", "four", "five"];

/** `mark(name)` gives the tool call that adds a line "x" to that file. */
export function story(mark) {
  const node = (name, rest) => ({ id: name, tool: mark(name).name, args: mark(name).args, ...rest });
  const act = (name) => call(mark(name).name, mark(name).args);
  const plan = {
    nodes: [
      node("one"),
      node("two", { risk: "high" }),
      { id: "sum", tool: "calculate", args: { expression: "6 * 7" }, needs: ["one"], checks: [{ contains: "42" }] },
      { id: "talk", prompt: "Use {{sum}}", tools: [mark("one").name], needs: ["two"], checks: [{ file: "three" }] },
    ],
  };
  const script = byPurpose({
    plan: JSON.stringify(plan),
    audit: (request) => lastText(request).includes("Mended") ? PASS : fail("five is missing"),
    work({ messages }) {
      const turns = messages[0].text.includes("five is missing")
        ? [act("five"), { text: "Mended" }]
        : [act("three"), act("four"), { text: "Said" }];
      return { thinking: "hm", ...turns[(messages.length - 1) / 2] };
    },
  });
  return { script, files: Object.fromEntries(NAMES.map((name) => [name, "end\n"])), request: { mode: "deep" } };
}

/** Answers as a careful user would: on an unknown outcome, by looking at whether the mark is there. */
export async function answerCards(site, view) {
  for (const { id, card } of view.approvals.values()) {
    const name = card.kind === "unknown-outcome" && NAMES.find((name) => JSON.stringify(card.args).includes(name));
    const decision = name && site.workspace.read(name).includes("x") ? "done" : "approve";
    await answerApproval(site.service, view.id, id, { decision });
  }
}

export function assertStoryEnded(site, run, note) {
  assert.deepEqual({
    ending: [run.status, run.answer, run.audit.verdict],
    nodes: run.nodes.map(({ id, status }) => `${id} ${status}`),
    marks: NAMES.map((name) => site.workspace.read(name).match(/x/g)?.length),
    files: run.files.map(({ path }) => path),
  }, {
    ending: ["done", "Said\n\nAfter the audit: Mended", "pass"],
    nodes: ["one", "two", "sum", "talk", "repair-1"].map((id) => `${id} done`),
    marks: [1, 1, 1, 1, 1],
    files: NAMES.toSorted(),
  }, note);
}

/** A small generator, so that a failure can be run again. */
export function seeded(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}
