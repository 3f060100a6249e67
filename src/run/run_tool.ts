import type { Tool } from "../tools/tool.ts";
import type { Run } from "./run.ts";

/** For the tool of a feature that needs the run itself, such as memory. It infers the arguments' type from the schema. */
export function defineRunTool<Input>(tool: Tool<Input, Run>): Tool<Input, Run> {
  return tool;
}
