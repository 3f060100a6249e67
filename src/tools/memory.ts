import * as z from "zod";
import { defineTool, type Tool } from "./tool.ts";

/** The memory of the run's user, as far as the run may see it. Both return what to tell the model. */
export interface Memory {
  remember(text: string, replaces?: string): string;
  recall(query: string): Promise<string>;
}

export const ASKS_TO_REMEMBER = /\b(remember|memori[sz]e|note that|from now on|keep in mind)\b/i;

const remember = defineTool({
  name: "remember",
  description: "Keep one fact for later tasks, when the user asks. To correct a memory, give its id as replaces.",
  parameters: z.strictObject({ text: z.string(), replaces: z.string().optional() }),
  effect: "none",
  lasting: ASKS_TO_REMEMBER,
  // Models fill in an optional argument with "".
  run: async ({ text, replaces }, { host }) => (await host.memory()).remember(text, replaces || undefined),
});

const recall = defineTool({
  name: "recall",
  description: "Search the facts, lessons and earlier runs that are remembered.",
  parameters: z.strictObject({ query: z.string().trim().min(1) }),
  effect: "none",
  run: async ({ query }, { host }) => (await host.memory()).recall(query),
});

export const memoryTools: Tool[] = [remember, recall];
