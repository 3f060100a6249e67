import { Option } from "commander";
import { InputError } from "../../base/errors.ts";
import { bar, formatNumber, formatUsd } from "../../base/text.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../base/time.ts";
import { roundUsd } from "../../protocol/run_result.ts";
import { type Grouping, spendingOf, type SpendingRow } from "../../service/history.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { type Output, toned } from "../output.ts";

const BAR_WIDTH = 20;
const UNIT_MS: Record<string, number> = { m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

export default function define(command: CliCommand): void {
  const groups = ["day", "model", "project", "stage", "run", "job"];
  command.examples("cost --since 7d --by model").handle(cost).jsonFlag()
    .option("--since <when>", "a date, today, yesterday, week, month, or an age such as 12h or 7d")
    .choiceFlag("--by <group>", "what a row stands for", groups, "day")
    .addOption(new Option("--csv", "print CSV").conflicts("json"));
}

async function cost(
  { terminal, flags, service }: CliInvocation<{ json?: boolean; csv?: boolean; since?: string; by: Grouping }>,
): Promise<void> {
  const { by, since } = flags;
  const rows = spendingOf(await service(), {
    by,
    sinceMs: since === undefined ? undefined : parseSince(since, new Date()),
  });
  const totalUsd = roundUsd(rows.reduce((sum, row) => sum + row.usd, 0));
  if (flags.json) return terminal.out.json({ total_usd: totalUsd, by, rows });
  if (flags.csv) return terminal.out.verbatim(toCsv(by, rows));
  if (rows.length === 0) return terminal.out.line(`No model calls${since ? ` since ${since}` : " yet"}. Total $0.00`);
  printTable(terminal.out, by, rows, totalUsd);
}

/** Dates and the names of days are on the user's clock. A week begins on Monday. */
export function parseSince(text: string, now: Date): number {
  const midnight = (day: number): number => new Date(now.getFullYear(), now.getMonth(), day).getTime();
  const day = now.getDate();
  const named = new Map([["today", day], ["yesterday", day - 1], ["week", day - (now.getDay() + 6) % 7], ["month", 1]]);
  const first = named.get(text.toLowerCase());
  if (first !== undefined) return midnight(first);

  const [, amount, unit = ""] = /^(\d{1,6}) ?(m(?:in)?|h|d|w)(?:utes?|ours?|ays?|eeks?)?$/i.exec(text) ?? [];
  if (amount) return now.getTime() - Number(amount) * (UNIT_MS[unit.charAt(0).toLowerCase()] ?? 0);

  const [, date, time = "T00:00"] =
    /^(\d{4}-\d\d-\d\d)([T ].+)?$/.exec(/^\d{4}-\d\d$/.test(text) ? `${text}-01` : text) ?? [];
  const ms = Date.parse(`${date}T${time.slice(1)}`);
  // Date.parse would take 30 February for 2 March.
  if (date && !Number.isNaN(ms) && new Date(date).toISOString().startsWith(date)) return ms;
  throw new InputError(
    `--since ${text}: give a date such as 2026-01-31, today, yesterday, week, month, or an age such as 7d.`,
  );
}

export function toCsv(by: Grouping, rows: SpendingRow[]): string {
  const columns = ["calls", "input_tokens", "cached_tokens", "output_tokens", "estimated"] as const;
  const lines = rows.map((row) => [csvText(row.key), row.usd.toFixed(6), ...columns.map((column) => row[column])]);
  return [[by, "usd", ...columns], ...lines].map((cells) => `${cells.join(",")}\n`).join("");
}

/** A spreadsheet would run a cell that begins like a formula, so such a one gets an apostrophe. */
function csvText(text: string): string {
  const inert = /^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function printTable(out: Output, by: Grouping, rows: SpendingRow[], totalUsd: number): void {
  const most = rows.reduce((max, row) => Math.max(max, row.usd), 0);
  const estimated = rows.some((row) => row.estimated);
  out.table([
    [by.toUpperCase(), "COST", "CALLS", "INPUT", "CACHED", "OUTPUT", ""].map((title) => toned("heading", title)),
    ...rows.map((row) => [
      row.key || "(none)",
      (row.estimated ? "~" : "") + formatUsd(row.usd),
      ...[row.calls, row.input_tokens, row.cached_tokens, row.output_tokens].map(formatNumber),
      toned("good", bar(row.usd / most, BAR_WIDTH)),
    ]),
    ["Total", (estimated ? "~" : "") + formatUsd(totalUsd)].map((text) => toned("heading", text)),
  ], { rightAligned: [1, 2, 3, 4, 5] });
  if (estimated) {
    out.line(toned("quiet", "~ includes a high estimate, where a price or a token count was unknown"));
  }
}
