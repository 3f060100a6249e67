/** What can be done to a run from the dashboard. Whatever stops work or changes files asks first. */
import { describeChanges, withoutMovedAway } from "../../src/protocol/describe_entry.ts";
import { InputError, messageOf } from "../../src/protocol/errors.ts";
import { isToolNode, type PlanNode } from "../../src/protocol/plan.ts";
import { type RunView, titleOf } from "../../src/protocol/run_view.ts";
import { count, formatUsd, oneLine } from "../../src/protocol/text.ts";
import { cancelRun, resumeRun, sendMessage } from "../../src/service/control.ts";
import { type RewindOptions, rewindRun } from "../../src/service/rewind.ts";
import { startRun } from "../../src/service/start.ts";
import { undoRun } from "../../src/service/undo.ts";
import { changesOf, fieldsOf } from "../run/arguments.ts";
import { type Row, rowsOf, rowsOfLine, span } from "../text/rows.ts";
import { Confirmation, Form } from "../widgets/dialog.ts";
import type { Binding } from "../widgets/keys.ts";
import type { Desk } from "./pane.ts";

/** For the help, which also names the keys that do not apply just now. */
export const RUN_KEYS = {
  m: "message: steer a run that works",
  c: "cancel a run that works or waits",
  r: "resume a run that has stopped",
  w: "rewind to the chosen node, in a run's graph",
  u: "undo a run's changes to files, or redo them",
};

/** Only those that apply to the run as it is now. */
export function runBindings(desk: Desk, view: RunView): Binding[] {
  const { status, undone, files } = view;
  const when = (applies: boolean, key: string, label: string, act: (desk: Desk, view: RunView) => void): Binding[] =>
    applies ? [{ keys: [key], label, run: () => act(desk, view) }] : [];
  const open = status === "running" || status === "waiting" || status === "planned";
  return [
    ...when(status === "running", "m", "message", steer),
    ...when(open, "c", "cancel", cancel),
    ...when(!open && status !== "done" && !undone, "r", "resume", resume),
    ...when(status !== "running" && files.length > 0, "u", undone ? "redo" : "undo", undo),
  ];
}

export function start(desk: Desk): void {
  const { service, cwd, owned } = desk;
  desk.ask(
    new Form({
      title: "Start a run",
      fields: { task: "", folder: cwd },
      action: "start",
      async submit({ task = "", folder }) {
        if (!task.trim()) throw new InputError("Say what to do.");
        const workspace = folder?.trim().replace(/^~(?=\/|$)/, () => service.settings.env.HOME ?? "~");
        const id = await owned.drive((watch) => startRun(service, { task: task.trim(), cwd, workspace }, watch));
        if (id) desk.open(id);
      },
    }),
  );
}

export function rewind(desk: Desk, view: RunView, node: PlanNode): void {
  const fork = async (options: RewindOptions): Promise<void> => {
    const id = await desk.owned.drive((watch) => rewindRun(desk.service, view.id, options, watch));
    if (id) desk.open(id);
  };
  desk.ask(
    new Form({
      title: `Rewind to ${node.id}`,
      details: [[span("The files go back to before this node, and a fork runs on from there.", "quiet")]],
      fields: isToolNode(node) ? fieldsOf(node.args) : { prompt: node.prompt },
      action: "rewind",
      submit(changed) {
        const edits = isToolNode(node) ? { args: changesOf(node.args, changed) } : { prompt: changed.prompt };
        return unlessConflict(desk, (force) => fork({ node: node.id, ...edits, force }));
      },
    }),
  );
}

function steer(desk: Desk, { id }: RunView): void {
  desk.ask(
    new Form({
      title: `Steer run ${id}`,
      fields: { message: "" },
      action: "send",
      async submit({ message = "" }) {
        if (!message.trim()) return;
        await sendMessage(desk.service, id, message.trim());
        desk.say({ tone: "good", text: "Sent. A model reads it before its next turn." });
      },
    }),
  );
}

function cancel(desk: Desk, view: RunView): void {
  const details = [titleRow(view), [span("It can be resumed later.", "quiet")]];
  const work = async (): Promise<void> => {
    const { status } = await cancelRun(desk.service, view.id);
    desk.say({ tone: "plain", text: `Run ${view.id} is ${status}.` });
  };
  const confirm = (): void => attempt(desk, work());
  desk.ask(new Confirmation({ title: `Cancel run ${view.id}?`, details, action: "cancel it", confirm }));
}

function resume(desk: Desk, view: RunView): void {
  const go = async (budget?: number): Promise<void> => {
    await desk.owned.drive((watch) => resumeRun(desk.service, view.id, { budget }, watch));
    desk.open(view.id);
  };
  if (view.status !== "budget") return attempt(desk, go());
  const field = "new budget in USD";
  const suggested = String(view.budgetUsd ?? desk.service.settings.budget.per_run);
  desk.ask(
    new Form({
      title: `Resume run ${view.id}, which has spent ${formatUsd(view.costUsd)}`,
      details: rowsOf(view.stop?.error ?? "", "quiet"),
      fields: { [field]: suggested },
      action: "resume",
      submit(changed) {
        const amount = /^\s*\$?(\d+\.?\d*|\.\d+)\s*$/.exec(changed[field] ?? suggested)?.[1];
        if (!amount) throw new InputError("The budget must be an amount in USD, such as 0.50.");
        return go(Number(amount));
      },
    }),
  );
}

function undo(desk: Desk, view: RunView): void {
  const { id, files, undone } = view;
  const work = async (force: boolean): Promise<void> => {
    const result = await undoRun(desk.service, id, { force });
    const lost = result.unrestorable.map(({ path, reason }) => `${path} (${reason})`).join(", ");
    const done = result.undone
      ? `Undone: ${count(withoutMovedAway(result.files).length, "file")} restored.`
      : "The changes are back.";
    desk.say(lost ? { tone: "warning", text: `${done} Not restored: ${lost}` } : { tone: "good", text: done });
  };
  desk.ask(
    new Confirmation({
      title: undone ? `Bring back the changes of run ${id}?` : `Undo the changes of run ${id}?`,
      details: [titleRow(view), ...describeChanges(files).flatMap(rowsOfLine)],
      action: undone ? "bring them back" : "undo them",
      confirm: () => attempt(desk, unlessConflict(desk, work)),
    }),
  );
}

/** If the work would overwrite the user's later edits, it is tried again only once they have agreed to that. */
async function unlessConflict(desk: Desk, work: (force: boolean) => Promise<void>): Promise<void> {
  try {
    await work(false);
  } catch (error) {
    if (!(error instanceof InputError && "paths" in error && Array.isArray(error.paths))) throw error;
    desk.ask(
      new Confirmation({
        title: `${count(error.paths.length, "file")} changed since. Overwrite the later changes?`,
        details: [[span("Nothing has been restored yet.", "quiet")], ...error.paths.map((path) => [span(path)])],
        action: "overwrite",
        // Not the key that has just been pressed.
        key: "o",
        confirm: () => attempt(desk, work(true)),
      }),
    );
  }
}

export function attempt(desk: Desk, work: Promise<unknown>): void {
  work.catch((error) => desk.say({ tone: "bad", text: messageOf(error) }));
}

function titleRow(view: RunView): Row {
  return [span(oneLine(titleOf(view), 160))];
}
