/** What can be done to a run from the dashboard. Whatever stops work or changes files asks first. */
import { InputError, messageOf } from "../../src/base/errors.ts";
import { count, formatUsd, oneLine } from "../../src/base/text.ts";
import { describeChanges, withoutMovedAway } from "../../src/protocol/describe_entry.ts";
import type { FileChange } from "../../src/protocol/events.ts";
import { isToolNode, type PlanNode } from "../../src/protocol/plan.ts";
import { type RunView, titleOf } from "../../src/protocol/run_view.ts";
import { ConflictError } from "../../src/service/errors.ts";
import { type RewindOptions, rewindRun } from "../../src/service/rewind.ts";
import { cancelRun, resumeRun, sendMessage, startRun } from "../../src/service/runs.ts";
import { undoRun } from "../../src/service/undo.ts";
import { changesOf, fieldsOf } from "../run/arguments.ts";
import { rowsOf, rowsOfLine, span, type TextRow } from "../text/rows.ts";
import { confirmation, Form } from "../widgets/dialog.ts";
import { bindIf, type Binding, type KeyHint } from "../widgets/keys.ts";
import type { PaneHost } from "./pane.ts";

/** For the help, which also names the keys that do not apply just now. */
export const RUN_KEYS: KeyHint[] = [
  { keys: ["m"], label: "message: steer a run that works" },
  { keys: ["c"], label: "cancel a run that works or waits" },
  { keys: ["r"], label: "resume a run that has stopped" },
  { keys: ["w"], label: "rewind to the chosen node, in a run's graph" },
  { keys: ["u"], label: "undo a run's changes to files, or redo them" },
  { keys: ["x"], label: "undo or redo the chosen file, in a run's diff" },
];

/** Only those that apply to the run as it is now. */
export function runBindings(host: PaneHost, view: RunView): Binding[] {
  const { status, undone, files } = view;
  const open = status === "running" || status === "waiting" || status === "planned";
  return [
    ...bindIf(status === "running", "m", "message", () => steer(host, view)),
    ...bindIf(open, "c", "cancel", () => cancel(host, view)),
    ...bindIf(!open && status !== "done" && !undone, "r", "resume", () => resume(host, view)),
    ...bindIf(status !== "running" && files.length > 0, "u", undone ? "redo" : "undo", () => undo(host, view)),
  ];
}

export function start(host: PaneHost): void {
  const { service, cwd, owned } = host;
  host.ask(
    new Form({
      title: "Start a run",
      fields: { task: "", folder: cwd },
      action: "start",
      async submit({ task = "", folder }) {
        if (!task.trim()) throw new InputError("Say what to do.");
        const workspace = folder?.trim().replace(/^~(?=\/|$)/, () => service.settings.env.HOME ?? "~");
        const id = await owned.drive((watch) => startRun(service, { task: task.trim(), cwd, workspace }, watch));
        if (id) host.open(id);
      },
    }),
  );
}

export function rewind(host: PaneHost, view: RunView, node: PlanNode): void {
  const fork = async (options: RewindOptions): Promise<void> => {
    const id = await host.owned.drive((watch) => rewindRun(host.service, view.id, options, watch));
    if (id) host.open(id);
  };
  host.ask(
    new Form({
      title: `Rewind to ${node.id}`,
      details: [[span("The files go back to before this node, and a fork runs on from there.", "quiet")]],
      fields: isToolNode(node) ? fieldsOf(node.args) : { prompt: node.prompt },
      action: "rewind",
      submit(changed) {
        const edits = isToolNode(node) ? { args: changesOf(node.args, changed) } : { prompt: changed.prompt };
        return unlessConflict(host, (force) => fork({ node: node.id, ...edits, force }));
      },
    }),
  );
}

function steer(host: PaneHost, { id }: RunView): void {
  host.ask(
    new Form({
      title: `Steer run ${id}`,
      fields: { message: "" },
      action: "send",
      async submit({ message = "" }) {
        if (!message.trim()) return;
        await sendMessage(host.service, id, message.trim());
        host.say({ tone: "good", text: "Sent. A model reads it before its next turn." });
      },
    }),
  );
}

function cancel(host: PaneHost, view: RunView): void {
  const details = [titleRow(view), [span("It can be resumed later.", "quiet")]];
  const work = async (): Promise<void> => {
    const { status } = await cancelRun(host.service, view.id);
    host.say({ tone: "plain", text: `Run ${view.id} is ${status}.` });
  };
  const confirm = (): void => attempt(host, work());
  host.ask(confirmation({ title: `Cancel run ${view.id}?`, details, action: "cancel it", confirm }));
}

function resume(host: PaneHost, view: RunView): void {
  const go = async (budget?: number): Promise<void> => {
    await host.owned.drive((watch) => resumeRun(host.service, view.id, { budget }, watch));
    host.open(view.id);
  };
  if (view.status !== "budget") return attempt(host, go());
  const field = "new budget in USD";
  const suggested = String(view.budgetUsd ?? host.service.settings.budget.per_run);
  host.ask(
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

/** A move is shown and undone under both of its names. */
export function pathsOf({ path, from }: FileChange): string[] {
  return from ? [path, from] : [path];
}

/** Of the whole run, or of `one` file. */
export function undo(host: PaneHost, view: RunView, one?: { file: FileChange; undone: boolean }): void {
  const { id } = view;
  const { undone } = one ?? view;
  const [files, paths] = one ? [[one.file], pathsOf(one.file)] : [view.files];
  const what = one ? "the change to this file" : `the changes of run ${id}`;
  const work = async (force: boolean): Promise<void> => {
    const result = await host.inTurn(() => undoRun(host.service, id, { force, paths }));
    const lost = result.unrestorable.map(({ path, reason }) => `${path} (${reason})`).join(", ");
    const done = result.undone
      ? `Undone: ${count(withoutMovedAway(result.files).length, "file")} restored.`
      : "The changes are back.";
    host.say(lost ? { tone: "warning", text: `${done} Not restored: ${lost}` } : { tone: "good", text: done });
  };
  host.ask(confirmation({
    title: undone ? `Bring back ${what}?` : `Undo ${what}?`,
    details: [titleRow(view), ...describeChanges(files).flatMap(rowsOfLine)],
    action: undone ? "bring back" : "undo",
    confirm: () => attempt(host, unlessConflict(host, work)),
  }));
}

/** If the work would overwrite the user's later edits, it is tried again only once they have agreed to that. */
async function unlessConflict(host: PaneHost, work: (force: boolean) => Promise<void>): Promise<void> {
  try {
    await work(false);
  } catch (error) {
    if (!(error instanceof ConflictError)) throw error;
    host.ask(confirmation({
      title: `${count(error.paths.length, "file")} changed since. Overwrite the later changes?`,
      details: [[span("Nothing has been restored yet.", "quiet")], ...error.paths.map((path) => [span(path)])],
      action: "overwrite",
      // This is a different key from the one that has just been pressed.
      key: "o",
      confirm: () => attempt(host, work(true)),
    }));
  }
}

export function attempt(host: PaneHost, work: Promise<unknown>): void {
  work.catch((error) => host.say({ tone: "bad", text: messageOf(error) }));
}

function titleRow(view: RunView): TextRow {
  return [span(oneLine(titleOf(view), 160))];
}
