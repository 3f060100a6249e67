import * as z from "zod";
import { roundUsd } from "../../../protocol/run_result.ts";
import { spendingOf } from "../../../service/queries.ts";
import { type Route, route } from "../route.ts";

const Grouping = z.enum(["day", "model", "project", "stage", "run"]);

export const COST_ROUTE: Route = route({
  method: "GET",
  path: "/api/cost",
  name: "getCost",
  summary: "Total what model calls have cost",
  description: "An owner sees everyone's, and others their own.",
  access: "user",
  query: z.object({
    by: Grouping.default("day"),
    since: z.string()
      .refine(
        (text) => z.union([z.iso.date(), z.iso.datetime({ offset: true })]).safeParse(text).success,
        "must be a date such as 2026-01-31, or an instant such as 2026-01-31T09:00:00Z",
      )
      .optional().describe("A date on the daemon's clock, or an ISO instant."),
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
    const sinceMs = since === undefined ? undefined : Date.parse(since.includes("T") ? since : `${since}T00:00`);
    const rows = spendingOf(service, { by, sinceMs });
    return { total_usd: roundUsd(rows.reduce((sum, row) => sum + row.usd, 0)), by, rows };
  },
});
