/** What the tools that need no sandbox cost: the first call, which loads their code, and each call after it. */

import { lintCode } from "../../src/tools/code/lint.ts";
import { calculate, convertUnits } from "../../src/tools/math/tools.ts";
import { quickCall } from "../../src/tools/quick_answer.ts";
import { regexExtract, repairJson } from "../../src/tools/text/tools.ts";

const CALLS = 2_000;
const cases = {
  "not a quick task": () => quickCall("total the amounts in sales.csv"),
  "calculate a sum": () => calculate.run({ expression: "1234.5 * 17 + 1" }),
  "calculate a function": () => calculate.run({ expression: "round(sqrt(2) * 2^10, 2)" }),
  "convert_units": () => convertUnits.run({ value: 5, from: "miles", to: "km" }),
  "regex_extract": () => regexExtract.run({ text: "a1 b22", pattern: "\\d+" }),
  "repair_json": () => repairJson.run({ text: "{a: 1,}" }),
  "lint TypeScript": () => lintCode({ language: "typescript", code: "console.log(1)" }, { settings: { sandbox: {} } }),
};

for (const [name, work] of Object.entries(cases)) {
  const start = performance.now();
  await work();
  const loaded = performance.now();
  for (let call = 0; call < CALLS; call++) await work();
  const eachUs = (performance.now() - loaded) / CALLS * 1000;
  console.log(`${name.padEnd(22)} first ${(loaded - start).toFixed(1)} ms, then ${eachUs.toFixed(0)} µs`);
}
