/** The names under which packaged agents appear in plans. */

/** The one tool of a run that is a conversation with an agent. */
export const CONVERSATION = "agent-conversation";

/** No created tool has a dash in its name, and no MCP tool lacks two underscores. */
export function agentToolName(id: string): string {
  return `agent-${id}`;
}

export function isAgentTool(name: string): boolean {
  return name.startsWith("agent-") && !name.includes("__");
}
