/** Agents as tools, which is how they get a run's journal, budget and snapshots. */
import * as z from "zod";
import type { Settings } from "../config/settings.ts";
import { agentToolName, CONVERSATION } from "../protocol/agent.ts";
import { ToolError } from "../protocol/errors.ts";
import { oneLine } from "../protocol/text.ts";
import { defineTool, type Tool } from "../tools/tool.ts";
import type { Caller } from "./conversation.ts";
import { summaryOf } from "./describe.ts";
import { describeProviders } from "./gateway/providers.ts";
import { type Agent, AgentStore } from "./store.ts";

/** A damaged agent costs only its own tool. */
export function agentTools(settings: Settings): Tool[] {
  const store = new AgentStore(settings.home);
  return store.ids().flatMap((id) => store.tryRead(id) ?? []).map((agent) => nodeTool(agent, settings));
}

/** Each call is a conversation of its own, so that the agent never runs, or writes, between two nodes. */
function nodeTool(agent: Agent, settings: Settings): Tool {
  return defineTool({
    ...traitsOf(agent, settings),
    name: agentToolName(agent.id),
    parameters: z.strictObject({ message: z.string().min(1) }),
    async run({ message }, context) {
      const messages = [{ content: message, message_id: "1" }];
      const responses: string[] = [];
      let error: string | undefined;
      const { converse } = await import("./conversation.ts");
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
export function conversationTool(agent: Agent, caller: Caller, settings: Settings, model?: string): Tool {
  return defineTool({
    ...traitsOf(agent, settings, model),
    name: CONVERSATION,
    parameters: z.strictObject({ agent: z.literal(agent.id) }),
    async run(_, context) {
      let last = "";
      const { converse } = await import("./conversation.ts");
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

function traitsOf(agent: Agent, settings: Settings, model?: string): Omit<Tool, "name" | "parameters" | "run"> {
  const { description = "", permissions } = agent.manifest;
  return {
    description: `Send one message to the agent ${agent.id}. ${oneLine(description, 300)}`.trim(),
    effect: permissions.filesystem.workspace === "readwrite" ? "write" : "network",
    caution: summaryOf(agent),
    providers: describeProviders(agent.manifest, settings, model),
    stateful: true,
    untrusted: true,
  };
}
