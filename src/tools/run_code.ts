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
  async run({ timeout, ...program }, context): Promise<void> {
    // Among the arguments, the helpers would bury the program on its card.
    if (program.language === "python" && program.code.includes("agentcore_helpers")) {
      const { default: text } = await import("./agentcore_helpers.py", { with: { type: "text" } });
      program.files = { "agentcore_helpers.py": text, ...program.files };
    }
    await runProgram(program, timeout, context);
  },
});
