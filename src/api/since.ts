import * as z from "zod";

export const Since = z.string()
  .refine(
    (text) => z.union([z.iso.date(), z.iso.datetime({ offset: true })]).safeParse(text).success,
    "must be a date such as 2026-01-31, or an instant such as 2026-01-31T09:00:00Z",
  )
  .optional().describe("A date on the daemon's clock, or an ISO instant.");

export function msOfSince(since: string | undefined): number | undefined {
  return since === undefined ? undefined : Date.parse(since.includes("T") ? since : `${since}T00:00`);
}
