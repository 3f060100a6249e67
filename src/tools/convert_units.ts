import * as z from "zod";
import { defineTool } from "./tool.ts";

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
  async run({ value, from, to }): Promise<string> {
    const { convert } = await import("./math/units.ts");
    return convert(String(value), from, to);
  },
});
