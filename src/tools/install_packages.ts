import * as z from "zod";
import { ToolError } from "../protocol/errors.ts";
import { describeFailure, execOptions } from "./command.ts";
import { defineTool } from "./tool.ts";

export const installPackages = defineTool({
  name: "install_packages",
  description: "Install pip or npm packages for this run's later commands. The workspace is not changed.",
  parameters: z.strictObject({
    manager: z.enum(["pip", "npm"]),
    names: z.array(z.string().max(214)).min(1).max(100).describe("Names, each with an optional version"),
  }),
  effect: "execute",
  async run(packages, context) {
    const sandbox = await context.sandbox();
    const failure = describeFailure(await sandbox.install(packages, execOptions(context)), context.timeoutMs, context);
    if (!failure) return;
    const note = packages.manager === "pip" ? " Only packages that have a wheel can be installed." : "";
    throw new ToolError(`Cannot install ${packages.names.join(", ")}. ${failure}.${note}`);
  },
});
