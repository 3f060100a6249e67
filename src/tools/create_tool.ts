import { CREATE_TOOL, Definition } from "./created/definition.ts";
import { defineTool } from "./tool.ts";

export const createTool = defineTool({
  name: CREATE_TOOL,
  description: "Write a TypeScript tool for later runs. It is stored only if all its tests pass. No packages.",
  parameters: Definition,
  caution: "create_tool keeps code for your later runs. Undo does not take it back; `agentcore tools remove` does.",
  effect: "execute",
  lasting: true,
  // Storing the same tool twice changes nothing.
  resumes: true,
  run: async (definition, context): Promise<string> =>
    (await import("./created/create.ts")).create(definition, context),
});
