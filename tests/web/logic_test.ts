import assert from "node:assert/strict";
import * as fc from "fast-check";
import { editArgs } from "../../src/protocol/conversation.ts";
import { changedArgs, fieldsOf, withTyped } from "../../src/web/page/arg_fields.ts";
import { RunFeed } from "../../src/web/page/feed.ts";
import { grantFacts } from "../../src/web/page/grant_facts.ts";
import { placeNodes } from "../../src/web/page/layers.ts";
import { inPageWords, termsInPageWords } from "../../src/web/page/page_words.ts";
import { ConflictError } from "../../src/workspace/snapshots/revert.ts";

const SEEDED = { seed: 7, numRuns: 100 };

Deno.test("every node has a cell of its own, below all that it needs, in whatever order the plan lists them", () => {
  fc.assert(
    fc.property(fc.array(fc.array(fc.nat(), { maxLength: 3 }), { maxLength: 80, size: "max" }), (picks) => {
      const nodes = picks.map((needs, n) => ({
        id: `n${n}`,
        needs: n > 0 ? [...new Set(needs.map((pick) => `n${pick % n}`))] : [],
      })).reverse();
      const places = placeNodes(nodes);
      assert.equal(new Set([...places.values()].map(({ row, column }) => `${row} ${column}`)).size, nodes.length);
      for (const { id, needs } of nodes) for (const need of needs) assert.ok(places.get(need).row < places.get(id).row);
    }),
    SEEDED,
  );
});

Deno.test("the longest chain is laid out, and a wide layer wraps", () => {
  const chain = Array.from({ length: 10_000 }, (_, n) => ({ id: `n${n}`, needs: n > 0 ? [`n${n - 1}`] : [] }));
  assert.deepEqual(placeNodes(chain).get("n9999"), { row: 9999, column: 0 });
  const wide = chain.slice(0, 200).map(({ id }) => ({ id, needs: [] }));
  assert.deepEqual(placeNodes(wide).get("n199"), { row: 19, column: 4.5 });
});

Deno.test("the changes that are sent turn the old arguments into the new, and name no other", () => {
  const value = fc.oneof(fc.constantFrom("[redacted:KEY]", "1", 1, "a\r\nb", true, ["x"], { y: null }), fc.string());
  const args = fc.dictionary(fc.constantFrom("a", "b", "c", "constructor"), value, { noNullPrototype: true });
  fc.assert(
    fc.property(args, args, (before, after) => {
      assert.equal(changedArgs(before, fieldsOf(before)), undefined);
      const changes = changedArgs(before, fieldsOf(after));
      assert.deepEqual(editArgs(before, changes), after);
      for (const name of Object.keys(changes ?? {})) assert.notDeepEqual(before[name], after[name]);
    }),
    SEEDED,
  );
});

Deno.test("an argument that is not JSON is named", () => {
  assert.throws(
    () => changedArgs({}, [{ name: "timeout", text: "soon", isJson: true }]),
    /"timeout" is not valid JSON/,
  );
});

Deno.test("a one-line argument takes no line break that cannot be seen, and other text keeps its own", () => {
  const [path, unix, windows] = fieldsOf({ path: "a.txt", unix: "a\n", windows: "a\r\n" });
  assert.partialDeepStrictEqual(withTyped(path, "\nb.txt\n"), { text: "b.txt", hasLines: false });
  assert.partialDeepStrictEqual(withTyped(path, "cd a\nls"), { text: "cd a\nls", hasLines: true });
  assert.equal(withTyped(unix, "a\nb\n").text, "a\nb\n");
  assert.equal(withTyped(windows, "a\nb\n").text, "a\r\nb\r\n");
});

Deno.test("messages name what the page has, and a plan's arguments stay as they are", () => {
  const messages = [
    new ConflictError(["a.txt"]).message,
    "Raise budget.per_day or wait, then `agentcore resume abc`.",
    "Run abc is writing /w. Wait for it, or `agentcore cancel abc`.",
    "The fork def has changed the files of run abc. Go on with that, or first `agentcore undo def`.",
    "Stopped after 3 tool calls (--max-tool-calls).",
    "A private address needs a card of its own, or --allow-host a:1 --allow-host b:2",
    "The task fits the projects a and b. Choose one with --project.",
    "   (the rest: agentcore show abc --plan)",
  ];
  for (const message of messages) assert.doesNotMatch(termsInPageWords(message), /--|agentcore/);
  assert.equal(inPageWords(messages[1]), "Raise budget.per_day or wait, then press Resume.");
  const argument = "   command: echo `agentcore undo abc` (--yes)";
  assert.equal(termsInPageWords(argument), argument);
});

Deno.test("an edit on a card leaves the references of the other arguments", () => {
  const node = { id: "save", tool: "write_file", args: { path: "a", content: "{{text}}" } };
  const card = { kind: "high-risk", tool: node.tool, args: { path: "a", content: "The text" } };
  const feed = new RunFeed();
  [
    { type: "run.started", request: {} },
    { type: "plan.made", plan: { nodes: [node] } },
    { type: "approval.requested", id: "card", node: "save", card },
    { type: "approval.answered", id: "card", node: "save", decision: "approve", args: { path: "b" } },
  ].forEach((entry, index) => feed.take({ ...entry, seq: index + 1, at: 0 }));
  assert.deepEqual(feed.editedArgs.get("save"), { path: "b", content: "{{text}}" });
});

Deno.test("an entry that comes twice is counted once", () => {
  const feed = new RunFeed();
  const usage = { input: 5, cacheRead: 3, cacheWrite: 2, output: 1 };
  const charge = { type: "model.charged", seq: 2, at: 0, stage: "plan", usd: 0.5, usage };
  for (const entry of [{ type: "run.started", seq: 1, at: 0, request: {} }, charge, charge]) feed.take(entry);
  assert.deepEqual([feed.seq, feed.view.costUsd, feed.stageUse.get("plan")], [2, 0.5, { tokens: 11, costUsd: 0.5 }]);
});

Deno.test("only the end of a flood of output is kept", () => {
  const feed = new RunFeed();
  const say = (node, text) => feed.take({ type: "output", node, source: "stdout", text });
  say("a", "old");
  say("b", "x".repeat(500_000));
  say("b", "end");
  assert.deepEqual(feed.output, [{ node: "b", source: "stdout", text: `${"x".repeat(99_997)}end` }]);
  for (let n = 0; n < 5000; n++) say(`n${n}`, "!");
  assert.deepEqual([feed.output.length, feed.output.at(-1).node], [1000, "n4999"]);
});

Deno.test("the page shows a grant's warnings as well as its named lines", () => {
  const caution = "The MCP server notes runs outside the sandbox, and can reach all of your files and the network.";
  const grant = { tools: ["notes__add"], hosts: [], secrets: [] };
  const planned = { grant, plan: { network: [], nodes: [] }, providers: [], omitted: [], cautions: [caution] };
  assert.deepEqual(grantFacts({ planned, workspace: "/w", request: { cwd: "/w" } }).slice(-2), [
    ["Seen by", "no model"],
    ["Note", caution],
  ]);
});
