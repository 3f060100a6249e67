import { ToolError } from "../../base/errors.ts";
import HELPERS from "./agentcore_helpers.py" with { type: "text" };
import QUERY from "./agentcore_query.py" with { type: "text" };
import TABLES from "./agentcore_tables.py" with { type: "text" };
import { runProgram, timeoutSeconds } from "../command.ts";
import { lintCode, LintedProgram } from "./lint.ts";
import { defineTool } from "../tool.ts";

export const runCode = defineTool({
  name: "run_code",
  description: "Run Python (standard library) or TypeScript (Deno). It can read and write files. Print the result.",
  parameters: LintedProgram.extend({ timeout: timeoutSeconds }),
  effect: "execute",
  language: ({ language }) => language === undefined ? undefined : String(language),
  async lint(program, context): Promise<string[]> {
    const { errors, warnings } = await lintCode(program, context);
    if (errors.length > 0) throw new ToolError(`The code was not run.\n${errors.join("\n")}`);
    return warnings;
  },
  async run({ timeout, ...program }, context): Promise<void> {
    // Among the arguments, the helpers would bury the program on its card.
    if (program.language === "python" && program.code.includes("agentcore_helpers")) {
      program.files = {
        "agentcore_helpers.py": HELPERS,
        "agentcore_query.py": QUERY,
        "agentcore_tables.py": TABLES,
        ...program.files,
      };
    }
    await runProgram(program, timeout, context);
  },
});
