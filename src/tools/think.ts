import * as z from "zod";
import { defineTool } from "./tool.ts";

export const think = defineTool({
  name: "think",
  description: "Write down your reasoning before a hard step. It changes nothing.",
  parameters: z.strictObject({ thought: z.string() }),
  effect: "none",
  rare: true,
  replacesThinking: true,
  run: () => "Noted.",
});
