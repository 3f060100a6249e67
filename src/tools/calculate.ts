import * as z from "zod";
import { defineTool } from "./tool.ts";

export const calculate = defineTool({
  name: "calculate",
  description: "Exact arithmetic: + - * / ^ mod !, 15% of 80, sqrt, round(x, 2), sum, mean, ln, log10, sin, pi.",
  parameters: z.strictObject({ expression: z.string() }),
  effect: "none",
  async run({ expression }): Promise<string> {
    const { evaluateToText } = await import("./math/expression.ts");
    return evaluateToText(expression);
  },
});
