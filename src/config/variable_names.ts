/** The variables that stand for keys of config.yaml begin with this. */
export const PREFIX = "AGENTCORE_";

/** These are also read without the prefix. */
export const BARE = ["ALLOW_TOOL_CREATION"];
