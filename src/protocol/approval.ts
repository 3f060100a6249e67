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
  /** The call was kept from changing files that undo could not restore. Run it again, and let the run change them? */
  z.object({ kind: z.literal("no-copy"), ...call, omitted: z.array(Omission) }),
  /** The call began, and the run stopped before its result was recorded. Run it again? */
  z.object({ kind: z.literal("unknown-outcome"), ...call }),
  /** A call of the user's own failed. Run this one in its place? */
  z.object({ kind: z.literal("fix"), ...call, error: z.string() }),
  /** May a model work on this prompt? */
  z.object({ kind: z.literal("prompt"), prompt: z.string(), reason: z.string() }),
  z.object({ kind: z.literal("host"), host: z.string(), private: z.boolean() }),
  /** A model's question. The answer is in `text`, and need not be one of the options. */
  z.object({ kind: z.literal("question"), question: z.string(), options: z.array(z.string()) }),
  /** A model asks for a wider grant. The answer holds for the rest of the run. */
  z.object({
    kind: z.literal("permission"),
    reason: z.string(),
    git: z.boolean(),
    hosts: z.array(z.string()),
    /** Those of the hosts that are on the user's own machine or network. */
    privateHosts: z.array(z.string()),
  }),
  /** A loop has reached a limit. May it go on for as long again? `report` is how far the model says it has come. */
  z.object({ kind: z.literal("limit"), reason: z.string(), report: z.string() }),
  /** May the user's jobs be changed like this? `job` and `proposal` are ids, and `lines` are the job's terms. */
  z.object({
    kind: z.literal("job"),
    action: z.enum(["add", "change", "pause", "resume", "remove"]),
    job: z.string(),
    name: z.string(),
    proposal: z.string().optional(),
    lines: z.array(z.string()),
  }),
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
  /** The answer to a question. */
  text: z.string().optional(),
});
export type Answer = z.infer<typeof Answer>;

export interface Approval {
  id: string;
  node?: string;
  card: Card;
}
