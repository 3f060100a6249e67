/** Times the redactor and the plan reader on large and awkward input: deno run -A tests/bench/reading.ts */

import { createRedactor } from "../../src/config/secrets.ts";
import { formatPlan, parsePlan } from "../../src/pipeline/plan/plan_file.ts";
import { testSettings } from "../support/settings.ts";

function time(label, work) {
  const start = performance.now();
  work();
  console.log(`${(performance.now() - start).toFixed(0).padStart(7)} ms  ${label}`);
}

const env = Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`TOKEN_${n}`, crypto.randomUUID()]));
let redactor;
time("create a redactor with 10 secrets", () => (redactor = createRedactor(testSettings({ env }))).text("warm up"));

const source = Deno.readTextFileSync(new URL("../../src/pipeline/plan/plan_file.ts", import.meta.url));
const fill = (unit, mb) => unit.repeat(mb * 1e6 / unit.length);
for (const mb of [10, 100]) time(`redact ${mb} MB of source code`, () => redactor.text(fill(source, mb)));
for (const unit of ["a", "sk-", " eyJ", "a://b:", "Bearer ", "123456:", ["-----BEGIN", "PRIVATE KEY-----"].join(" ")]) {
  for (const mb of [1, 10]) time(`redact ${mb} MB of "${unit}"`, () => redactor.text(fill(unit, mb)));
}

const event = {
  type: "tool_finished",
  node: "total",
  args: { command: "python3 total.py" },
  output: source.slice(0, 500),
};
time("redact 100,000 events", () => Array.from({ length: 100_000 }, () => redactor.value(event)));

const nodes = Array.from(
  { length: 10_000 },
  (_, n) => ({ id: `n${n}`, prompt: n ? `Go on from {{n${n - 1}}}` : "Go" }),
);
const options = { name: "plan", tools: new Map() };
let plan;
time("parse a JSON chain of 10,000 nodes", () => plan = parsePlan(JSON.stringify({ nodes }), options));
const yaml = formatPlan(plan);
time("parse it as YAML", () => parsePlan(yaml, options));
