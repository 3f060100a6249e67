import * as z from "zod";
import { defineTool } from "../tool.ts";

// Both load fraction.js only when they are called.
export const calculate = defineTool({
  name: "calculate",
  description: "Exact arithmetic: + - * / ^ mod !, 15% of 80, sqrt, round(x, 2), sum, mean, ln, log10, sin, pi.",
  parameters: z.strictObject({ expression: z.string() }),
  effect: "none",
  replacesCommand: true,
  run: async ({ expression }) =>
    (await import("./real.ts")).format((await import("./expression.ts")).evaluate(expression)),
});

export const convertUnits = defineTool({
  name: "convert_units",
  description: "Convert a value between units, such as miles to km, F to C or GiB to MB. No currencies.",
  parameters: z.strictObject({
    // Text is how a value arrives from another node, and often from a small model.
    value: z.union([z.number(), z.string()]),
    from: z.string(),
    to: z.string(),
  }),
  effect: "none",
  rare: true,
  run: async ({ value, from, to }) => (await import("./units.ts")).convert(String(value), from, to),
});
