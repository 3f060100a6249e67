import * as z from "zod";
import { defineTool } from "./tool.ts";

export const repairJson = defineTool({
  name: "repair_json",
  description: "Turn broken JSON (wrong quotes, stray commas, comments, a missing end) into valid JSON.",
  parameters: z.strictObject({ text: z.string() }),
  effect: "none",
  async run({ text }): Promise<string> {
    const { repair } = await import("./text/json_repair.ts");
    return repair(text);
  },
});
