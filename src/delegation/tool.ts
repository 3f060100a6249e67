import { ToolError } from "../base/errors.ts";
import { defineRunTool } from "../run/run_tool.ts";
import { ancestorsOf, runChild } from "./child.ts";
import { Delegation } from "./delegation.ts";

export const delegate = defineRunTool({
  name: "delegate",
  description: "Hand a part of the task to a sub-agent, which sees nothing of this conversation, and get its answer.",
  parameters: Delegation,
  effect: "write",
  resumes: true,
  runsPrompt: true,
  rare: true,
  offer: (run) => ({
    offered: !run.options.readOnly && ancestorsOf(run).length < run.service.settings.max_delegation_depth,
  }),
  // A child may take any profile. One that local-only rules out fails then, and sees nothing.
  async providers(run): Promise<string[]> {
    const profiles = Object.keys(run.service.settings.profiles);
    const models = await Promise.all(
      profiles.map((profile) => run.model("worker", { profile }).catch(() => undefined)),
    );
    return models.flatMap((model) => model?.info.provider ?? []);
  },
  async run(delegation, { run, call, markUntrusted, stdout }): Promise<void> {
    const { answer, untrusted, error } = await runChild(run, call, delegation);
    if (untrusted) markUntrusted();
    stdout(new TextEncoder().encode(answer));
    if (error) throw new ToolError(error);
  },
});
