import * as fc from "fast-check";
import assert from "node:assert/strict";
import * as z from "zod";
import { formatPlan, parsePlan } from "../../src/pipeline/plan/plan_file.ts";
import { referencesIn } from "../../src/protocol/graph.ts";
import { Plan } from "../../src/protocol/plan.ts";
import { slow } from "../support/needs.ts";

const tools = new Map(
  Object.entries({
    shell: z.object({ command: z.string().min(1), timeout: z.number().positive().optional() }),
    calculate: z.object({ expression: z.string() }),
    list_files: z.object({ path: z.string().default(".") }),
    http_fetch: z.object({ url: z.url() }),
    anything: z.looseObject({}),
  }).map(([name, parameters]) => [name, { parameters }]),
);

const parse = (text, lenient) => parsePlan(text, { name: "plan.yaml", tools, lenient });
const nodes = (...lines) => `nodes:\n${lines.map((line) => `  - ${line}\n`).join("")}`;

Deno.test("a plan is completed: defaults, and the needs that references imply", () => {
  const plan = parse(`web: read
nodes:
  - id: total
    tool: shell
    args: { command: "cat {{list.file}}", timeout: "5" }
    checks: [{ contains: EMEA }, { command: "test -s {{total.file}} -a {{ sum }} = 2" }]
  - { id: list, tool: list_files }
  - { id: sum, tool: http_fetch, args: { url: "{{list}}" }, needs: list }
  - { id: comment, prompt: "{{total}} {{sum}} {{user.name}}", tools: [], needs: [sum], risk: high }`);
  assert.deepEqual(Plan.parse(plan), plan);
  assert.deepEqual([plan.goal, plan.network, plan.web], ["", [], "read"]);
  assert.deepEqual(plan.nodes.map((node) => node.needs), [["list", "sum"], [], ["list"], ["sum", "total"]]);
  assert.deepEqual([plan.nodes[0].args.timeout, plan.nodes[1].args, plan.nodes[3].tools], [5, {}, []]);
  assert.deepEqual(referencesIn({ a: ["{{x}} {{y.file}}", { b: "{{ x }}" }], c: null }), ["x", "y"]);
});

Deno.test("a number where text is meant keeps its spelling, in YAML and JSON", () => {
  const json = `{"nodes": [{"id": 1, "tool": "calculate", "args": {"expression": 12345678901234567890},
    "checks": [{"contains": 1.50}]}, {"id": 2, "tool": "shell", "args": {"command": true}, "needs": [1]}]}`;
  for (const text of [json, json.replaceAll('"', "")]) {
    assert.deepEqual(parse(text).nodes, [
      {
        id: "1",
        tool: "calculate",
        args: { expression: "12345678901234567890" },
        needs: [],
        checks: [{ contains: "1.50" }],
      },
      { id: "2", tool: "shell", args: { command: "true" }, needs: ["1"], checks: [] },
    ]);
  }
});

Deno.test("a fault is refused with its line and a remedy", () => {
  const first = "{ id: first, prompt: hi }";
  const second = (fields) => nodes(first, `{ id: b, ${fields} }`);
  const faults = [
    ["", /:1: A plan is a map/],
    ["goal: x\nnodes: []", /:2: The plan has no nodes/],
    ["nodes:\n  id: a\n  prompt: hi", /:1: nodes must be a list/],
    [`gaol: x\n${nodes(first)}`, /:1: Unknown key "gaol". Did you mean "goal"/],
    [`network: [https://a.example]\n${nodes(first)}`, /:1: network\[0\] must be a host/],
    [nodes(first, first), /:3: The id "first" is used twice/],
    [nodes(first, "{ id: a b, prompt: hi }"), /:3: nodes\[1\].id must be one word/],
    [nodes(first, "{ prompt: hi }"), /:3: nodes\[1\].id is missing/],
    [second("promt: hi"), /:3: .*Did you mean "prompt"/],
    [second("needs: [first]"), /:3: Node "b" has neither/],
    [second("tool: shell, prompt: hi"), /:3: Node "b" has both/],
    [second("prompt: hi, args: { a: 1 }"), /:3: .*only go with a tool/],
    [second("tool: list_files, tools: [shell]"), /:3: .*only goes with a prompt/],
    [second("tool: shel"), /:3: Unknown tool "shel". Did you mean "shell"/],
    [second("prompt: hi, tools: [bash]"), /:3: Unknown tool "bash". The tools are: shell, calculate/],
    [second("tool: shell"), /:3: nodes\[1\].args.command is missing/],
    [second("tool: shell, args: { comand: ls }"), /:3: .*Did you mean "command"/],
    [second("tool: shell, args: { command: '{{first}}', timeout: 0 }"), /:3: .*timeout must be more than 0/],
    [second("tool: http_fetch, args: { url: nowhere }"), /:3: .*url is not valid/],
    [second("prompt: hi, needs: frist"), /:3: Node "b" needs "frist".*Did you mean "first"/],
    [second("prompt: '{{frist}}'"), /:3: Node "b" refers to "frist".*Did you mean "first"/],
    [second("prompt: '{{first.output}}'"), /:3: .*Write \{\{first\}\}/],
    [second("prompt: hi, checks: [{ file: a, contains: b }]"), /:3: .*exactly one of/],
    [second("prompt: hi, risk: low"), /:3: .*risk must be high/],
    [second("prompt: '{{b}}'"), /:3: The plan has a cycle: b -> b\./],
    [
      nodes("{ id: a, prompt: '{{b}}' }", "{ id: b, prompt: '{{c}}' }", "{ id: c, prompt: hi, needs: b }"),
      /:3: The plan has a cycle: b -> c -> b\./,
    ],
    ['{\n\t"nodes": [\n\t\t{"id": "a",\n\t\t"tool": "shel"}]}', /^plan.yaml:4: Unknown tool/],
  ];
  for (const [text, message] of faults) assert.throws(() => parse(text), { name: "InputError", message }, text);
});

Deno.test("a chain of 10,000 nodes is read, and one more is refused", () => {
  const chain = (length, last) =>
    JSON.stringify({
      nodes: Array.from({ length }, (_, n) => ({ id: `n${n}`, prompt: n + 1 < length ? `{{n${n + 1}}}` : last })),
    });
  assert.deepEqual(parse(chain(10_000, "end")).nodes[9_998].needs, ["n9999"]);
  assert.throws(() => parse(chain(10_001, "end")), /limit is 10,000/);
  assert.throws(() => parse(chain(1_000, "{{n0}}")), /n5 -> \(992 more\) -> n998 -> n999 -> n0\./);
});

Deno.test("a model may wrap its plan in prose and fill in empty fields", () => {
  const prompt = "Explain:\n```js\nif (a) {\n```";
  const plan = { goal: "g", network: [], nodes: [{ id: "a", prompt, needs: [], checks: [{ file: "f" }] }] };
  const checks = [{ file: "f", contains: "", command: null }, {}];
  const node = { id: "a", prompt, tool: "", args: {}, tools: null, needs: "", checks, risk: "low" };
  const json = JSON.stringify({ goal: "g", network: null, web: "", git: false, nodes: [node] }, null, 2);
  for (const body of [json, formatPlan(plan)]) {
    for (
      const answer of [body, `Here is {the} plan:\n\`\`\`\n${body}\n\`\`\`\nOK?`, `Plan:\n${body}\n\nNote: {done}`]
    ) {
      assert.deepEqual(parse(answer, true), plan);
    }
  }
  assert.throws(() => parse(json), { name: "InputError" });
  assert.throws(() => parse("I cannot help.", true), /Answer with only a plan: \{"goal"/);
  assert.throws(
    () => parse('Sure.\n\n{"nodes": [{"id": "a"}]}', true),
    /plan.yaml:3: .*Give it tool and args, or a prompt/,
  );
  assert.throws(() => parse('{"nodes": [{"id": "a", "prompt": "cut o', true), /never closed/);
});

slow()("a formatted plan parses back to itself", () => {
  const pieces = fc.constantFrom(
    ..."a1 \t\n\r:#-'\"\\!*&|>[]{,~é\0\x1b\x85\u2028\ufeff",
    "<<",
    "null",
    "true",
    "1.0",
    "---",
  );
  const text = fc.string({ unit: pieces, maxLength: 6 });
  const filled = text.filter((value) => /\S/.test(value) && !value.includes("{{"));
  const common = { needs: fc.constant([]), checks: fc.array(fc.record({ contains: filled }), { maxLength: 2 }) };
  const args = fc.dictionary(text, fc.oneof(text, fc.integer(), fc.constant(null), fc.array(text)), { maxKeys: 3 });
  const plans = fc.record({
    goal: text,
    network: fc.subarray(["a.example", "[::1]:80"]),
    nodes: fc.tuple(
      fc.record({
        id: fc.constantFrom("007", "true", "1e3"),
        prompt: filled,
        tools: fc.subarray(["shell"]),
        ...common,
      }),
      fc.record({ id: fc.constant("null"), tool: fc.constant("anything"), args, ...common }),
    ),
  }).map((plan) => JSON.parse(JSON.stringify(plan)));
  return fc.assert(fc.property(plans, (plan) => assert.deepEqual(parse(formatPlan(plan)), plan)), {
    seed: 5,
    numRuns: 400,
  });
});
