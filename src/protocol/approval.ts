import * as z from "zod";
import { Args } from "./conversation.ts";

/** Something in the workspace that undo cannot restore. */
export const Omission = z.object({ path: z.string(), reason: z.string() });
export type Omission = z.infer<typeof Omission>;

const call = { tool: z.string(), args: Args, caution: z.string().optional() };

/** What a person is asked. */
export const Card = z.discriminatedUnion("kind", [
  /** May the run's plan start? The plan and its grant are in the run. */
  z.object({ kind: z.literal("plan") }),
  /** A direct task's first write or command. The answer holds for the rest of the run. */
  z.object({ kind: z.literal("write"), ...call, step: z.string(), omitted: z.array(Omission) }),
  z.object({ kind: z.literal("high-risk"), ...call }),
  /** The call began, and the run stopped before its result was recorded. Run it again? */
  z.object({ kind: z.literal("unknown-outcome"), ...call }),
  /** A call of the user's own failed. Run this one in its place? */
  z.object({ kind: z.literal("fix"), ...call, error: z.string() }),
  /** May a model work on this prompt? */
  z.object({ kind: z.literal("prompt"), prompt: z.string(), reason: z.string() }),
  z.object({ kind: z.literal("host"), host: z.string(), private: z.boolean() }),
  /** The task fits several projects. */
  z.object({ kind: z.literal("project"), choices: z.array(z.string()) }),
]);
export type Card = z.infer<typeof Card>;

export const Answer = z.object({
  /** `always` also trusts the workspace from now on. `done` says that a call of unknown outcome did happen. */
  decision: z.enum(["approve", "skip", "always", "done"]),
  /** Arguments to change. Null removes one. */
  args: Args.optional(),
  choice: z.string().optional(),
});
export type Answer = z.infer<typeof Answer>;

export interface Approval {
  id: string;
  node?: string;
  card: Card;
}

/** A plan that was declined is offered again when its run is resumed. */
export function planApprovalId(time = 1): string {
  return `plan/approval/${time}`;
}

/** A direct task asks once, unless it was refused and is then resumed. */
export function writeApprovalId(time = 1): string {
  return `write/approval/${time}`;
}

/** An approval has one answer because the journal has one event for each key. */
export function answerKey(approvalId: string): string {
  return `${approvalId}/answer`;
}

export function editArgs(args: Args, changes: Args = {}): Args {
  return Object.fromEntries(Object.entries({ ...args, ...changes }).filter(([name]) => changes[name] !== null));
}
