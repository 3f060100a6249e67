/** The lines that pass between a packaged agent and its host. */
import * as z from "zod";

const message_id = z.string().nullish();

export const AgentLine = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("response"), content: z.string(), message_id }),
  z.object({ type: z.literal("activity"), tool: z.string(), description: z.string(), message_id }),
  z.object({ type: z.literal("error"), error: z.string(), message_id }),
]);
export type AgentLine = z.infer<typeof AgentLine>;

export const HostLine = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message"), content: z.string(), message_id }),
  z.object({ type: z.literal("shutdown") }),
]);
export type HostLine = z.infer<typeof HostLine>;

export interface AgentMessage {
  content: string;
  message_id: string;
}
