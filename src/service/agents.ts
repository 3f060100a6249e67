/** Packaged agents. */
export { admitAgent, agentStore, type Approver, talkTo } from "../agents/commands.ts";
export type { Caller } from "../agents/conversation.ts";
export { describeOrigin } from "../agents/describe.ts";
export { writeStarter } from "../agents/starter/starter.ts";
