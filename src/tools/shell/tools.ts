import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { describeFailure, execOptions, runProgram, timeoutSeconds } from "../command.ts";
import { defineTool } from "../tool.ts";
import { startInBackground } from "./background.ts";

export const shell = defineTool({
  name: "shell",
  description: "Run a shell command. It cannot ask for input, and what it starts ends with it.",
  parameters: z.strictObject({
    command: z.string().min(1),
    timeout: timeoutSeconds,
    background: z.boolean().optional().describe("Keep it running, as for a server. Returns an id for process"),
  }),
  effect: "execute",
  language: () => "shell",
  shellArgument: "command",
  async run({ command, timeout, background }, context) {
    const code = command.includes("|") ? (await import("./pipelines.ts")).checkPipelines(command) : command;
    if (background) return await startInBackground(code, context);
    await runProgram({ language: "shell", code }, timeout, context);
  },
});

export const installPackages = defineTool({
  name: "install_packages",
  description: "Install pip or npm packages for this run's later commands. The workspace is not changed.",
  parameters: z.strictObject({
    manager: z.enum(["pip", "npm"]),
    names: z.array(z.string().max(214)).min(1).max(100).describe("Names, each with an optional version"),
  }),
  effect: "execute",
  // A package's name reaches the index, and its code gets run.
  mustBeSeen: true,
  beyondUndo: true,
  namedOnly: true,
  language: () => "shell",
  async run(packages, context) {
    const sandbox = await context.sandbox();
    const failure = describeFailure(await sandbox.install(packages, execOptions(context)), context.timeoutMs, context);
    if (!failure) return;
    const note = packages.manager === "pip" ? " Only packages that have a wheel can be installed." : "";
    throw new ToolError(`Cannot install ${packages.names.join(", ")}. ${failure}.${note}`);
  },
});
