import * as z from "zod";
import { runProgram, timeoutSeconds } from "./command.ts";
import { defineTool } from "./tool.ts";

export const runCode = defineTool({
  name: "run_code",
  description: "Run Python (standard library) or TypeScript (Deno). It can read and write files. Print the result.",
  parameters: z.strictObject({
    language: z.enum(["typescript", "python"]),
    code: z.string().min(1),
    files: z.record(z.string(), z.string()).optional().describe("Temporary modules to import, name to content"),
    timeout: timeoutSeconds,
  }),
  effect: "execute",
  run: ({ timeout, ...program }, context) => runProgram(program, timeout, context),
});
