import { STATUS_LOOKS } from "../../src/protocol/describe_entry.ts";
import { formatAge, formatUsd } from "../../src/protocol/text.ts";
import { markOf } from "../run/status.ts";
import { type Row, span, spread } from "../text/rows.ts";
import type { Listed } from "./run_index.ts";

/** In a narrower row, the task needs the room more than the id does. */
const WITH_ID_CELLS = 84;

/** A run in a list. */
export function runRow({ id, status, task, costUsd, createdAt, undone, isFork }: Listed, width: number): Row {
  const tone = undone ? "quiet" : status === "running" ? "accent" : STATUS_LOOKS[status].tone;
  const state = span(` ${(undone ? "undone" : status).padEnd(12)}`, tone);
  const figures = `${formatUsd(costUsd).padStart(8)} ${formatAge(Date.now() - createdAt).padStart(8)}`;
  const left = [markOf(undone ? "skipped" : status), state, span(isFork ? "↳ " : "", "quiet"), span(task)];
  return spread(left, [span(width < WITH_ID_CELLS ? figures : `${figures}  ${id}`, "quiet")], width);
}
