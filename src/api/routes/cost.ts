import * as z from "zod";
import { roundUsd } from "../../protocol/run_result.ts";
import { spendingOf } from "../../service/history.ts";
import { type ApiRoute, route } from "../route.ts";
import { msOfSince, Since } from "../since.ts";

const Grouping = z.enum(["day", "model", "project", "stage", "run", "job"]);

export const COST_ROUTE: ApiRoute = route({
  method: "GET",
  path: "/api/cost",
  name: "getCost",
  summary: "Total what model calls have cost",
  description: "An owner sees everyone's, and others their own.",
  access: "user",
  query: z.object({
    by: Grouping.default("day"),
    since: Since,
  }),
  result: z.object({
    total_usd: z.number(),
    by: Grouping,
    rows: z.array(z.object({
      key: z.string(),
      usd: z.number(),
      calls: z.number(),
      input_tokens: z.number(),
      cached_tokens: z.number(),
      output_tokens: z.number(),
      estimated: z.boolean(),
    })),
  }),
  handle({ service, query: { by, since } }) {
    const rows = spendingOf(service, { by, sinceMs: msOfSince(since) });
    return { total_usd: roundUsd(rows.reduce((sum, row) => sum + row.usd, 0)), by, rows };
  },
});
