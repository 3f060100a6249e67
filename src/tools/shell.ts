import * as z from "zod";
import { runProgram, timeoutSeconds } from "./command.ts";
import { defineTool } from "./tool.ts";

export const shell = defineTool({
  name: "shell",
  description: "Run a shell command. It cannot ask for input, and background jobs end with it.",
  parameters: z.strictObject({ command: z.string().min(1), timeout: timeoutSeconds }),
  effect: "execute",
  run: ({ command, timeout }, context) => runProgram({ language: "shell", code: command }, timeout, context),
});
