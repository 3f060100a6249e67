import { count, formatNumber, formatUsd } from "../../src/base/text.ts";
import { dayOf } from "../../src/base/time.ts";
import { spendingOf, type SpendingRow } from "../../src/service/history.ts";
import { fit, type Size, span, type SpanStyle, spread, type StyledSpan, type TextRow } from "../text/rows.ts";
import { type Binding, tabBindings } from "../widgets/keys.ts";
import { Memo } from "../widgets/memo.ts";
import { gauge, inside, panel, tabs } from "../widgets/panel.ts";
import type { Pane, PaneHost } from "./pane.ts";

const PERIODS_DAYS = [7, 30, 60];
/** Each has a texture as well as a colour, for NO_COLOR. The last is shared by all further models. */
const INKS: [string, SpanStyle][] = [["█", "accent"], ["▓", "magenta"], ["▒", "good"], ["░", "warning"]];
const MAX_MODELS = 6;
const AXIS_CELLS = 9;

interface Figures {
  days: string[];
  models: (SpendingRow & { dailyUsd: number[] })[];
  todayUsd: number;
  monthUsd: number;
}

/** Spending by day and by model, against the caps. */
export class Spending implements Pane {
  readonly title = "Spending";
  readonly #figures = new Memo<Figures>();
  #period = 1;

  constructor(private readonly host: PaneHost) {}

  draw(size: Size): TextRow[] {
    const { runs, service } = this.host;
    const figures = this.#figures.get([runs.all, this.#period, daysAgo(0)], () => this.#read());
    const { width } = inside(size);
    const { per_day, per_month } = service.settings.budget;
    const caps = [capRow("Today", figures.todayUsd, per_day), capRow("This month", figures.monthUsd, per_month)];
    const table = tableOf(figures, Math.min(width, 110));
    const chartSize = { ...size, height: Math.max(5, size.height - caps.length - table.length - 4) };
    const total = formatUsd(totalOf(figures.models));
    const frame = {
      title: tabs(PERIODS_DAYS.map((days) => `${days} days`), this.#period),
      note: [span(`${total} in all`)],
    };
    return [
      ...panel(frame, chartOf(figures, inside(chartSize)), chartSize),
      ...panel({ title: "By model" }, table, { ...size, height: table.length + 2 }),
      ...panel({ title: "Budget" }, caps, { ...size, height: caps.length + 2 }),
    ];
  }

  bindings(): Binding[] {
    return tabBindings("period", this.#period, PERIODS_DAYS.length, (index) => this.#period = index);
  }

  #read(): Figures {
    const { service } = this.host;
    const length = PERIODS_DAYS[this.#period]!;
    const days = Array.from({ length }, (_, index) => daysAgo(length - 1 - index));
    const since = (day: string): SpendingRow[] =>
      spendingOf(service, { by: "model", sinceMs: new Date(`${day}T00:00`).getTime() });
    // A day's spending is what was spent since it began, less what was spent since the next one did.
    const fromEachDay = days.map(since);
    const models = fromEachDay[0]!.map((row) => {
      const sums = fromEachDay.map((rows) => rows.find(({ key }) => key === row.key)?.usd ?? 0);
      return { ...row, dailyUsd: sums.map((usd, day) => usd - (sums[day + 1] ?? 0)) };
    });
    const month = since(`${daysAgo(0).slice(0, 7)}-01`);
    return { days, models, todayUsd: totalOf(fromEachDay.at(-1)!), monthUsd: totalOf(month) };
  }
}

function totalOf(rows: SpendingRow[]): number {
  return rows.reduce((sum, { usd }) => sum + usd, 0);
}

function daysAgo(days: number): string {
  const day = new Date();
  return dayOf(day.setDate(day.getDate() - days));
}

function inkOf(model: number, cells: number): StyledSpan {
  const [texture, colour] = INKS[Math.min(model, INKS.length - 1)]!;
  return span(texture.repeat(cells), colour);
}

function capRow(label: string, usd: number, capUsd: number): TextRow {
  const amounts = [span(` ${formatUsd(usd)}`), span(` of ${formatUsd(capUsd)}`, "quiet")];
  return [span(label.padEnd(12)), ...gauge(usd / capUsd, 30), ...amounts];
}

/** A column a day, with the models stacked in it. */
function chartOf({ days, models }: Figures, { width, height }: Size): TextRow[] {
  const stacks = days.map((_, day) => {
    let sum = 0;
    return models.map(({ dailyUsd }) => sum += dailyUsd[day] ?? 0);
  });
  const mostUsd = Math.max(0, ...stacks.flat());
  if (mostUsd === 0) return [[], [span("  Nothing was spent in these days.", "quiet")]];

  const step = Math.max(1, Math.floor((width - AXIS_CELLS - 1) / days.length));
  const cells = step > 1 ? step - 1 : 1;
  const levels = height - 2;
  const rows = Array.from({ length: levels }, (_, index): TextRow => {
    const level = levels - 1 - index;
    const label = index === 0 ? `${formatUsd(mostUsd)} ┤` : "│";
    return [
      span(label.padStart(AXIS_CELLS + 1), "quiet"),
      ...stacks.flatMap((stack) => {
        // Any spending at all shows in the lowest row.
        const usd = Math.min((level + 0.5) / levels * mostUsd, level === 0 ? (stack.at(-1) ?? 0) / 2 : Infinity);
        const model = stack.findIndex((top) => top > usd);
        return model < 0 ? [span(" ".repeat(step))] : [inkOf(model, cells), span(" ".repeat(step - cells))];
      }),
    ];
  });
  const axisWidth = step * days.length;
  const dates = spread([span(days[0]!, "quiet")], [span("today", "quiet")], axisWidth);
  return [...rows, [span("$0 └".padStart(AXIS_CELLS + 1) + "─".repeat(axisWidth), "quiet")], [
    span(" ".repeat(AXIS_CELLS + 1)),
    ...dates,
  ]];
}

function tableOf({ models }: Figures, width: number): TextRow[] {
  if (models.length === 0) return [[span("No model was called.", "quiet")]];
  const line = (name: TextRow, cells: string[], style: SpanStyle): TextRow => {
    const figures = cells.map((cell, index) => cell.padStart(index < 2 ? 9 : 12)).join("");
    return [...fit(name, width - figures.length), span(figures, style)];
  };
  const more = models.length - MAX_MODELS;
  return [
    line([], ["cost", "calls", "tokens in", "tokens out"], "quiet"),
    ...models.slice(0, MAX_MODELS).map((row, index) => {
      const numbers = [row.calls, row.input_tokens + row.cached_tokens, row.output_tokens];
      const cost = (row.estimated ? "~" : "") + formatUsd(row.usd);
      const name = [row.usd > 0 ? inkOf(index, 2) : span("  "), span(` ${row.key}`)];
      return line(name, [cost, ...numbers.map(formatNumber)], "plain");
    }),
    ...more > 0 ? [[span(`   … and ${count(more, "more model")}: agentcore cost --by model`, "quiet")]] : [],
  ];
}
