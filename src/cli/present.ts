/** Shows a run while this process drives it, and prints how it ended. */
import { describePlan } from "../protocol/describe_card.ts";
import { describeEntry, isKeptWork, type Line, sinceLastStart } from "../protocol/describe_entry.ts";
import type { Entry } from "../protocol/events.ts";
import { resultOf } from "../protocol/run_result.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Watch } from "../service/drive.ts";
import type { Editor } from "../../tui/widgets/editor.ts";
import type { OutputFlags } from "./flags.ts";
import type { Invocation } from "./invocation.ts";
import { toned } from "./output.ts";
import { PlainCards } from "./plain_cards.ts";
import { outcomeLines } from "./report.ts";
import { interruption, type Terminal } from "./terminal.ts";

/** Whether to draw on the terminal. If not, nothing of Ink is loaded. */
export function isInteractive({ attended, env }: Terminal, { plain, json, events }: OutputFlags = {}): boolean {
  return attended && env.TERM !== "dumb" && !plain && !json && !events;
}

export async function present<View extends RunView | undefined>(
  invocation: Invocation<OutputFlags>,
  work: (watch: Watch) => Promise<View>,
  chatDraft?: Editor,
): Promise<View> {
  const { terminal, flags, service } = invocation;
  if (!isInteractive(terminal, flags)) return presentPlainly(invocation, work);
  using stop = interruption();
  const { showRun } = await import("../../tui/show_run.ts");
  return await showRun({ service: await service(), stop, coloured: !terminal.env.NO_COLOR, chatDraft }, work);
}

async function presentPlainly<View extends RunView | undefined>(
  { terminal, flags, service }: Invocation<OutputFlags>,
  work: (watch: Watch) => Promise<View>,
): Promise<View> {
  using stop = interruption();
  const { attended } = terminal;
  const cards = new PlainCards(terminal, await service(), stop.interrupt);
  const show = (entry: Entry, view: RunView): void => {
    if (flags.events) terminal.out.json(entry, { compact: true });
    cards.print(progressLines(entry, view));
  };
  try {
    return await work({
      attended,
      signal: stop.signal,
      onStart(view, entries) {
        for (const entry of sinceLastStart(entries)) show(entry, view);
        const planIsAsked = [...view.approvals.values()].some(({ card }) => card.kind === "plan");
        if (planIsAsked && attended) cards.print(planLines(view));
        if (view.request.mock) cards.print([toned("warning", "This is --mock: no real model is at work.")]);
        if (attended) cards.update(view);
      },
      onEntry(entry, view) {
        show(entry, view);
        if (attended) cards.update(view);
      },
    });
  } finally {
    await cards.finish();
  }
}

/** The answer alone goes to standard output, so that it can be piped. */
export async function printOutcome({ terminal, flags }: Invocation<OutputFlags>, view: RunView): Promise<void> {
  const { out, err } = terminal;
  if (isInteractive(terminal, flags)) {
    const { printAnswer, printFacts } = await import("../../tui/show_run.ts");
    const [answer, coloured] = [view.stop?.answer, !terminal.env.NO_COLOR];
    if (answer && !(out.isTerminal && printAnswer(view, coloured))) out.line(answer);
    return printFacts(view, outcomeLines(view), coloured);
  }
  if (flags.json) out.json(resultOf(view), { compact: flags.events });
  else if (view.stop?.answer && !flags.events) out.line(view.stop.answer);
  err.lines(outcomeLines(view));
}

function planLines(view: RunView): string[] {
  return describePlan(view).map((line) => `  ${line}`);
}

function progressLines(entry: Entry, view: RunView): (Line | string)[] {
  if (isKeptWork(entry, view)) return [];
  if (entry.type === "plan.made") return planLines(view);
  // The outcome and the cards say these in full.
  if (entry.type === "run.stopped" || entry.type === "approval.requested") return [];
  const line = describeEntry(entry, view);
  return line ? [line] : [];
}
