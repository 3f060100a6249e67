/** Agents as tools, which is how they get a run's journal, budget and snapshots. */
import * as z from "zod";
import { ToolError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import type { Settings } from "../config/settings.ts";
import { agentToolName, CONVERSATION } from "../protocol/agent.ts";
import { defineRunTool } from "../run/run_tool.ts";
import type { Tool } from "../tools/tool.ts";
import { type Caller, converse } from "./conversation.ts";
import { summaryOf } from "./describe.ts";
import { describeProviders } from "./gateway/providers.ts";
import { AgentStore, type ApprovedAgent } from "./store.ts";

/** What decides the course of a run, and so must be the same in its replay. */
export const AGENT_TRAITS = { source: "agents", namedOnly: true, beyondUndo: true };

/** A damaged agent costs only its own tool. */
export function agentTools(settings: Settings): Tool[] {
  const store = new AgentStore(settings.home);
  return store.ids().flatMap((id) => store.tryRead(id) ?? []).map((agent) => nodeTool(agent, settings));
}

/** Each call is a conversation of its own, so that the agent never runs, or writes, between two nodes. */
function nodeTool(agent: ApprovedAgent, settings: Settings): Tool {
  return defineRunTool({
    ...traitsOf(agent, settings),
    name: agentToolName(agent.id),
    parameters: z.strictObject({ message: z.string().min(1) }),
    async run({ message }, context) {
      const messages = [{ content: message, message_id: "1" }];
      const responses: string[] = [];
      let error: string | undefined;
      await converse(agent, {
        next: () => Promise.resolve(messages.shift()),
        hear(line) {
          if (line.type === "response") responses.push(line.content);
          // The last word counts.
          if (line.type !== "activity") error = line.type === "error" ? line.error : undefined;
        },
      }, context);
      if (error !== undefined) {
        throw new ToolError(`Agent ${agent.id} answered with an error: ${oneLine(error, 1000)}`);
      }
      return responses.join("\n");
    },
  });
}

/** Its output is the last response. */
export function conversationTool(agent: ApprovedAgent, caller: Caller, settings: Settings, model?: string): Tool {
  return defineRunTool({
    ...traitsOf(agent, settings, model),
    name: CONVERSATION,
    parameters: z.strictObject({ agent: z.literal(agent.id) }),
    async run(_, context) {
      let last = "";
      await converse(agent, {
        next: (signal) => caller.next(signal),
        hear(line) {
          if (line.type === "response") last = line.content;
          caller.hear(line);
        },
      }, context);
      return last;
    },
  });
}

function traitsOf(agent: ApprovedAgent, settings: Settings, model?: string): Omit<Tool, "name" | "parameters" | "run"> {
  const { description = "", permissions } = agent.manifest;
  return {
    description: `Send one message to the agent ${agent.id}. ${oneLine(description, 300)}`.trim(),
    effect: permissions.filesystem.workspace === "readwrite" ? "write" : "network",
    caution: summaryOf(agent),
    providers: () => describeProviders(agent.manifest, settings, model),
    ...AGENT_TRAITS,
    stateful: true,
    untrusted: true,
  };
}
