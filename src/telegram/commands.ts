/** The slash commands. Each only calls the service, which knows what the user's role allows. */
import { InputError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { formatAge, formatDuration, formatUsd, oneLine } from "../base/text.ts";
import { STATUS_LOOKS } from "../protocol/describe_entry.ts";
import type { RunSummary } from "../protocol/run_result.ts";
import { isActive, listRuns, resolveRun, spendingOf, viewRun } from "../service/history.ts";
import { submitResume } from "../service/queue.ts";
import { cancelRun } from "../service/runs.ts";
import { undoRun } from "../service/undo.ts";
import { hasRole, requireRole } from "../service/users.ts";
import { schedule } from "./schedule.ts";
import { repliedRun } from "./conversation.ts";
import type { UserMessage } from "./user_message.ts";
import { fileLines, outcomeText, statusText } from "./wording.ts";

/** Returns the reply, if it needs one. */
type SlashHandler = (asked: UserMessage, words: string[]) => Promise<string | undefined> | string;

const LISTED_RUNS = 10;
const TASK_CHARS = 60;

const COMMANDS: Record<string, { does: string; usage?: string; handle: SlashHandler }> = {
  new: { does: "begin a new conversation, in a new folder", handle: beginAnew },
  status: { does: "what is under way, or how one run stands", usage: "[RUN]", handle: status },
  runs: { does: "the latest runs", handle: runs },
  cost: { does: "spending today and this month", handle: cost },
  cancel: { does: "stop a run", usage: "[RUN]", handle: cancel },
  resume: { does: "go on with a run, perhaps with a new budget", usage: "[RUN [USD]]", handle: resume },
  undo: { does: "take back a run's changes to files", usage: "[RUN]", handle: (...given) => revert(...given, true) },
  redo: { does: "bring back what was undone", usage: "[RUN]", handle: (...given) => revert(...given, false) },
  schedule: { does: "list your jobs, or steer one", usage: "[pause|resume|run JOB]", handle: schedule },
  projects: { does: "the registered projects", handle: projects },
  health: { does: "how the daemon is doing", handle: health },
  help: { does: "what I can do", handle: help },
};

export const MENU = Object.entries(COMMANDS).map(([command, { does }]) => ({ command, description: does }));

/** Takes `/undo abc`, `/undo_abc` and `/undo@the_bot abc`, but not a task that begins with a path. */
export function parseCommand(text = ""): { name: string; argument: string } | undefined {
  const [, name, tapped = "", rest = ""] = /^\/([a-z]+)(?:_(\w+))?(?:@\w+)?(\s.*)?$/is.exec(text) ?? [];
  return name ? { name: name.toLowerCase(), argument: (tapped.replaceAll("_", " ") + rest).trim() } : undefined;
}

export async function runCommand(asked: UserMessage, name: string, argument: string): Promise<string | undefined> {
  if (name === "start") return help();
  if (name === "pair") return `You are paired with ${asked.service.user.id}. No new code was accepted.`;
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!command) return `There is no /${name}.${didYouMean(name, Object.keys(COMMANDS))} See /help.`;
  return await command.handle(asked, argument.split(/\s+/).filter(Boolean));
}

function help(): string {
  return [
    "Send me a task, with files or photos if it needs them, or ask for a reminder. I keep our conversation until /new.",
    "",
    ...Object.entries(COMMANDS).map(([name, { does, usage }]) => `/${name}${usage ? ` ${usage}` : ""}: ${does}`),
    "",
    "Without RUN, a command means the run that you reply to, or else the newest in this chat.",
  ].join("\n");
}

function beginAnew({ bot, chat }: UserMessage): string {
  bot.store.continueConversation(chat);
  return "This is a new conversation. To go back to the old one, reply to any of its messages.";
}

function chosenRun(asked: UserMessage, reference?: string): string {
  const { bot, service, chat, message } = asked;
  const chosen = reference ?? (message.reply_to_message ? repliedRun(asked) : bot.store.runOf(chat));
  if (chosen === undefined) throw new InputError("I do not know which run you mean. Add its id, from /runs.");
  return resolveRun(service, chosen.toLowerCase());
}

function status(asked: UserMessage, [reference]: string[]): string {
  const { bot, service, chat, message } = asked;
  if (reference || message.reply_to_message) {
    const view = viewRun(service, chosenRun(asked, reference));
    const unfinished = ["planned", "waiting", "running"].includes(view.status);
    // Its cards come here too, wherever it was started.
    if (unfinished) bot.store.follow(chat, view.id);
    return unfinished ? statusText(view) : outcomeText(view);
  }
  const open = listRuns(service, { limit: 1000 }).filter((run) => ["waiting", "running"].includes(run.status));
  return runLines(asked, open) || "Nothing is running or waiting.";
}

function runs(asked: UserMessage): string {
  return runLines(asked, listRuns(asked.service, { limit: LISTED_RUNS })) || "There are no runs yet.";
}

function runLines({ service: { clock, user } }: UserMessage, found: RunSummary[]): string {
  const lines = found.slice(0, LISTED_RUNS).map((run) => {
    const age = formatAge(clock.now() - Date.parse(run.created_at));
    const facts = [run.undone ? "undone" : run.status, formatUsd(run.cost_usd), age, run.user !== user.id && run.user];
    const title = `${STATUS_LOOKS[run.status].mark} ${oneLine(run.task, TASK_CHARS)}`;
    return `${title}\n${facts.filter(Boolean).join(" · ")} · /status_${run.id}`;
  });
  return [...lines, ...found.length > LISTED_RUNS ? [`… and ${found.length - LISTED_RUNS} more`] : []].join("\n\n");
}

function cost({ service }: UserMessage): string {
  const now = new Date(service.clock.now());
  const caps = hasRole(service, "owner") ? service.settings.budget : service.user.budget;
  const line = (label: string, day: number, cap?: number): string => {
    const sinceMs = new Date(now.getFullYear(), now.getMonth(), day).getTime();
    const usd = spendingOf(service, { by: "day", sinceMs }).reduce((sum, row) => sum + row.usd, 0);
    return `${label}: ${formatUsd(usd)}${cap === undefined ? "" : ` of ${formatUsd(cap)}`}`;
  };
  return [line("Today", now.getDate(), caps?.per_day), line("This month", 1, caps?.per_month)].join("\n");
}

async function cancel(asked: UserMessage, [reference]: string[]): Promise<string> {
  const { id, status } = await cancelRun(asked.service, chosenRun(asked, reference));
  return status === "cancelled" ? `Run ${id} is cancelled.` : `Run ${id} had stopped already: it is ${status}.`;
}

async function resume(asked: UserMessage, [reference, amount]: string[]): Promise<undefined> {
  const { bot, service, chat, message } = asked;
  const id = chosenRun(asked, reference);
  if (amount && !/^\$?\d+(\.\d+)?$/.test(amount)) throw new InputError("Give the budget in USD, such as 2.50.");
  const budget = amount ? Number(amount.replace("$", "")) : undefined;
  if (budget !== undefined || !isActive(service, id)) await submitResume(service, id, { budget });
  bot.store.follow(chat, id, message.message_id);
}

/** A second undo brings the changes back. A repeated update or a second tap must not cause that. */
async function revert(asked: UserMessage, [reference]: string[], undo: boolean): Promise<string> {
  const { service } = asked;
  const id = chosenRun(asked, reference);
  const after = undo ? `Run ${id} is undone. To bring it back: /redo_${id}` : `The changes of run ${id} are in place.`;
  if (viewRun(service, id).undone === undo) return after;
  const { files, unrestorable } = await undoRun(service, id);
  return [
    ...files.length > 0 ? [...fileLines(files), after] : [`Run ${id} left nothing to restore.`],
    ...unrestorable.map(({ path, reason }) => `Not restored: ${path} (${reason})`),
  ].join("\n");
}

function projects({ service }: UserMessage): string {
  requireRole(service, "sudo", "Seeing the projects");
  const described = service.projects.map(({ name, description, triggers }) =>
    [description ? `${name}: ${description}` : name, ...triggers.map((trigger) => `  "${trigger}"`)].join("\n")
  );
  return described.join("\n") || "There are no projects. They are added in projects.yaml.";
}

function health({ bot, service }: UserMessage): string {
  const { ok, startedAt, running, queued, parts } = bot.daemon.health();
  const summary = `${ok ? "All is well" : "Something is wrong"}. Up for ${formatDuration(Date.now() - startedAt)}.`;
  // The details name paths and settings.
  if (!hasRole(service, "owner")) return summary;
  const lines = Object.entries(parts).map(([name, { ok, detail }]) => `${ok ? "✓" : "✗"} ${name}: ${detail}`);
  return [summary, `Runs: ${running} under way, ${queued} queued`, ...lines].join("\n");
}
