/** Programs rely on these names. A run imports only the types, so that it starts without making these schemas. */
import * as z from "zod";
import { Card } from "./approval.ts";
import { Audit, FileChange, RunStatus } from "./events.ts";

export const RunSummary = z.object({
  id: z.string(),
  status: RunStatus,
  task: z.string(),
  answer: z.string().nullable(),
  error: z.string().nullable(),
  audit: Audit,
  cost_usd: z.number(),
  model_calls: z.number(),
  files: z.array(FileChange),
  workspace: z.string(),
  project: z.string().nullable(),
  user: z.string(),
  created_at: z.string(),
  parent: z.object({ run: z.string(), node: z.string() }).nullable().describe("Where this run was forked from."),
  undone: z.boolean(),
});
export type RunSummary = z.infer<typeof RunSummary>;

export const RunResult = RunSummary.extend({
  nodes: z.array(z.object({
    id: z.string(),
    status: z.enum(["pending", "running", "waiting", "done", "failed", "skipped"]),
    output: z.string(),
    error: z.string().optional(),
  })),
  waiting_for: z.array(z.object({ id: z.string(), node: z.string().optional(), card: Card }))
    .describe("The cards that can be answered."),
});
export type RunResult = z.infer<typeof RunResult>;
