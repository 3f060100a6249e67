/** Shows a run while this process drives it, and prints how it ended. */
import type { Editor } from "../../tui/widgets/editor.ts";
import { describePlan } from "../protocol/describe_card.ts";
import { describeEntry, detailsOf, isKeptWork, type Line, sinceLastStart } from "../protocol/describe_entry.ts";
import type { Entry } from "../protocol/events.ts";
import type { RunRequest } from "../protocol/request.ts";
import { resultOf } from "../protocol/run_result.ts";
import type { RunView } from "../protocol/run_view.ts";
import { failedForNoModel } from "../service/models.ts";
import { resumeRun, startRun, type Watch } from "../service/runs.ts";
import { type CliInvocation, exitStatusOf, type OutputFlags } from "./command.ts";
import { offerMoreBudget } from "./more_budget.ts";
import { toned } from "./output.ts";
import { PlainCards } from "./plain_cards.ts";
import { offerPull } from "./pull.ts";
import { outcomeLines } from "./report.ts";
import { interruption, type Terminal } from "./terminal.ts";

/** Whether to draw on the terminal. If not, nothing of Ink is loaded. */
export function isInteractive({ attended, env }: Terminal, { plain, json, events }: OutputFlags = {}): boolean {
  return attended && env.TERM !== "dumb" && !plain && !json && !events;
}

/** A person at the terminal is asked whether a run that has spent its budget may go on. */
export async function present<View extends RunView | undefined>(
  invocation: CliInvocation<OutputFlags>,
  work: (watch: Watch) => Promise<View>,
  chatDraft?: Editor,
): Promise<View | RunView> {
  const view = await presentOnce(invocation, work, chatDraft);
  const budget = view && await offerMoreBudget(invocation.terminal, view);
  if (!view || !budget) return view;
  const service = await invocation.service();
  return present(invocation, (watch) => resumeRun(service, view.id, { budget }, watch), chatDraft);
}

async function presentOnce<View extends RunView | undefined>(
  invocation: CliInvocation<OutputFlags>,
  work: (watch: Watch) => Promise<View>,
  chatDraft?: Editor,
): Promise<View> {
  const { terminal, flags, service } = invocation;
  if (!isInteractive(terminal, flags)) return presentPlainly(invocation, work);
  using stop = interruption();
  const { LiveRun, showRun } = await import("../../tui/show_run.ts");
  return await showRun(new LiveRun(await service(), stop, chatDraft), work);
}

/** Starts a run and shows it. If there is no model and the user agrees to download one, the run then goes on. */
export async function presentNewRun(
  invocation: CliInvocation<OutputFlags>,
  request: RunRequest,
  chatDraft?: Editor,
): Promise<RunView> {
  const service = await invocation.service();
  const view = await present(invocation, (watch) => startRun(service, request, watch), chatDraft);
  if (!failedForNoModel(view) || !await offerPull(invocation.terminal, service)) return view;
  return present(invocation, (watch) => resumeRun(service, view.id, {}, watch), chatDraft);
}

async function presentPlainly<View extends RunView | undefined>(
  { terminal, flags, service }: CliInvocation<OutputFlags>,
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

/** The answer alone goes to standard output, so that it can be piped. Returns the exit status. */
export async function printOutcome({ terminal, flags }: CliInvocation<OutputFlags>, view: RunView): Promise<number> {
  const { out, err } = terminal;
  if (isInteractive(terminal, flags)) {
    const { printAnswer, printFacts } = await import("../../tui/show_run.ts");
    const answer = view.stop?.answer;
    if (answer && !(out.isTerminal && printAnswer(view))) out.line(answer);
    printFacts(view, outcomeLines(view));
  } else {
    if (flags.json) out.json(resultOf(view), { compact: flags.events });
    else if (view.stop?.answer && !flags.events) out.line(view.stop.answer);
    err.lines(outcomeLines(view));
  }
  return exitStatusOf(view);
}

function planLines(view: RunView): string[] {
  return describePlan(view).map((line) => `  ${line}`);
}

function progressLines(entry: Entry, view: RunView): (Line | string)[] {
  if (isKeptWork(entry, view)) return [];
  if (entry.type === "plan.made") return planLines(view);
  // The outcome and the cards show these in full.
  if (entry.type === "run.stopped" || entry.type === "approval.requested") return [];
  const line = describeEntry(entry, view);
  return line ? [line, ...detailsOf(entry)] : [];
}
