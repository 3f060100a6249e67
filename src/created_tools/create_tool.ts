import { ForbiddenError, InputError } from "../base/errors.ts";
import { defineRunTool } from "../run/run_tool.ts";
import { Definition } from "./definition.ts";

const HOW_TO_ALLOW = "--allow-tool-creation, ALLOW_TOOL_CREATION=true or allow_tool_creation in config.yaml";

export const createTool = defineRunTool({
  name: "create_tool",
  description: "Write a TypeScript tool for later runs. It is stored only if all its tests pass. No packages.",
  parameters: Definition,
  caution: "create_tool keeps code for your later runs. Undo does not take it back; `agentcore tools remove` does.",
  effect: "execute",
  lasting: true,
  beyondUndo: true,
  howToGrant: `Only the user can turn it on, with ${HOW_TO_ALLOW}.`,
  refusal({ options, service, view }): InputError | undefined {
    if (!(options.allowToolCreation ?? service.settings.allow_tool_creation)) {
      return new InputError(`The plan uses create_tool, which is off. Turn it on with ${HOW_TO_ALLOW}.`);
    }
    const role = service.userOf(view.user)?.role;
    if (role !== "owner" && role !== "sudo") return new ForbiddenError("Creating tools needs the role sudo.");
  },
  // Storing the same tool twice changes nothing.
  resumes: true,
  // This loads Babel.
  run: async (definition, context): Promise<string> => (await import("./create.ts")).create(definition, context),
});
