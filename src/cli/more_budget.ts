import { formatUsd } from "../base/text.ts";
import type { RunView } from "../protocol/run_view.ts";
import { toned } from "./output.ts";
import type { Terminal } from "./terminal.ts";

/** Asks whether a run that has spent its own budget may have as much again. Returns the new total if so. */
export async function offerMoreBudget(
  terminal: Terminal,
  { id, stop, budgetUsd }: RunView,
): Promise<number | undefined> {
  if (!terminal.attended || stop?.budgetOf !== id || !budgetUsd) return undefined;
  // Only an answer that was typed after the question may spend money.
  await terminal.discardInput();
  terminal.err.lines([...stop.answer?.split("\n") ?? [], toned("warning", stop.error ?? "")]);
  const total = 2 * budgetUsd;
  return await terminal.confirm(`Go on, with a budget of ${formatUsd(total)} in all?`) ? total : undefined;
}
