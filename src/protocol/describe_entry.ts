/** Events in words, the same for every front end. */
import { printable, visible } from "../base/terminal_text.ts";
import { clip, count, formatDuration, formatUsd, oneLine } from "../base/text.ts";
import type { Card } from "./approval.ts";
import type { Args } from "./conversation.ts";
import { describeCheck, missingHostFlags } from "./describe_card.ts";
import { diffOfEdit, editIn } from "./describe_edit.ts";
import type { Audit, Entry, FileChange, RunStatus } from "./events.ts";
import { isToolNode } from "./plan.ts";
import type { NodeStatus, RunView } from "./run_view.ts";

export type Tone = "heading" | "plain" | "quiet" | "good" | "bad" | "warning";

export interface Line {
  tone: Tone;
  text: string;
}

export const STATUS_LOOKS: Record<RunStatus | NodeStatus, { mark: string; tone: Tone }> = {
  planned: { mark: "○", tone: "plain" },
  pending: { mark: "○", tone: "quiet" },
  running: { mark: "▸", tone: "plain" },
  waiting: { mark: "?", tone: "warning" },
  done: { mark: "✓", tone: "good" },
  failed: { mark: "✗", tone: "bad" },
  skipped: { mark: "–", tone: "quiet" },
  budget: { mark: "$", tone: "warning" },
  cancelled: { mark: "■", tone: "quiet" },
  interrupted: { mark: "■", tone: "warning" },
};

const SPEECH_LOOKS = {
  message: ["plain", "›"],
  response: ["plain", "‹"],
  activity: ["quiet", "·"],
  error: ["warning", "!"],
} as const;

const WIDTH = 160;
const EDIT = { context: 2, linesOfASide: 10, lineChars: 300 };

/** What has happened since the run began or was last resumed. */
export function sinceLastStart(entries: Entry[]): Entry[] {
  return entries.slice(entries.findLastIndex(({ type }) => type === "run.started" || type === "run.resumed"));
}

/** A fork's copy of earlier work, which as progress would read as if it were being done again. */
export function isKeptWork(entry: Entry, { nodes }: RunView): boolean {
  return entry.type !== "node.finished" && "node" in entry && nodes.get(entry.node ?? "")?.inherited === true;
}

/** One line, or nothing for an event that is only bookkeeping. `view` has the entry folded in. */
export function describeEntry(entry: Entry, view: RunView): Line | undefined {
  const [tone, text] = wordsFor(entry, view) ?? [];
  return tone && text ? { tone, text: printable(text) } : undefined;
}

function wordsFor(entry: Entry, view: RunView): [Tone, string] | undefined {
  const inNode = "node" in entry && entry.node && view.nodes.size > 1 ? `  ${entry.node}: ` : "  ";
  switch (entry.type) {
    case "run.started":
      return [
        "quiet",
        `Run ${entry.run}${entry.parent ? `, a fork of ${entry.parent.run} at ${entry.parent.node}` : ""}`,
      ];
    case "run.resumed":
      return ["quiet", `Run ${entry.run} goes on (it was ${entry.from})`];
    case "run.stopped":
      return [STATUS_LOOKS[entry.status].tone, `Stopped: ${entry.status}${entry.error ? `. ${entry.error}` : ""}`];
    case "cancel.requested":
      return ["warning", `Cancelled by ${entry.by}`];
    case "stage.started":
      return ["heading", `● ${entry.stage}`];
    case "notice":
      return ["quiet", inNode + entry.text];
    case "project.matched":
      return entry.project
        ? ["plain", `  project ${entry.project}${entry.command ? `, command ${entry.command}` : ""}`]
        : undefined;
    case "task.classified":
      if (entry.mode === "given") return undefined;
      return ["quiet", `  ${entry.mode}, ${entry.hard ? "hard" : "easy"} (by ${entry.by})`];
    case "memory.recalled":
      return entry.memories[0] &&
        ["quiet", `  recalled: ${oneLine(entry.memories.map(({ text }) => text).join(" · "), WIDTH)}`];
    case "plan.rejected":
      return ["warning", `  The plan goes back to the planner: ${oneLine(entry.reason, WIDTH)}`];
    case "approval.requested":
      return ["warning", `${inNode}waiting for approval (${entry.card.kind})`];
    case "conversation.compacted":
      return [
        "quiet",
        `  ${inNode}the older turns were summarised${view.request.compact ? "" : ", to fit the model's window"}`,
      ];
    case "approval.answered":
      if (entry.text) return ["plain", `  ${entry.by} answers: ${oneLine(entry.text, WIDTH)}`];
      return [
        "quiet",
        `${inNode}${entry.decision === "skip" ? "refused" : "approved"}${
          entry.args ? " with edits" : ""
        } (${entry.by})`,
      ];
    case "message.sent":
      return ["plain", `  ${entry.by} adds: ${oneLine(entry.text, WIDTH)}`];
    case "node.started":
      return ["plain", `  ▸ ${entry.node}`];
    case "node.finished": {
      const { mark, tone } = STATUS_LOOKS[entry.status];
      const startedAt = view.nodes.get(entry.node)?.startedAt;
      const detail = entry.inherited ? "kept" : entry.error ?? formatDuration(entry.at - (startedAt ?? entry.at));
      return [tone, `  ${mark} ${entry.node}: ${oneLine(detail, WIDTH)}`];
    }
    case "model.started":
      return ["quiet", `  ${inNode}asking ${entry.model}`];
    case "trial.finished": {
      const made = describeChanges(entry.files).map(({ text }) => text).join(" ") || entry.output;
      return ["quiet", `  ${inNode}on a copy: ${oneLine(entry.error ?? made, WIDTH) || "nothing happened"}`];
    }
    case "vote.finished":
      return ["quiet", `  ${inNode}the best reply has ${count(entry.votes, "vote")} of ${entry.calls}`];
    case "tool.started":
      return ["plain", `  ${inNode}${entry.tool} ${briefArgs(entry.args)}`];
    case "tool.finished": {
      const said = entry.error ? [entry.error, ...[entry.output, entry.stderr].map(lastLine)].join(" ") : entry.output;
      const text = entry.outcome === "done" ? said : `${entry.tool} ${entry.outcome}${said && ": "}${said}`;
      return text.trim()
        ? [entry.outcome === "done" ? "quiet" : "warning", `  ${inNode}→ ${oneLine(text, WIDTH)}`]
        : undefined;
    }
    case "agent.spoke": {
      const [tone, mark] = SPEECH_LOOKS[entry.kind];
      return [tone, `  ${inNode}${mark} ${oneLine(entry.text, WIDTH)}`];
    }
    case "retry.decided": {
      const what = { "move-up": "escalating to the worker model", heal: "healing", repair: "repairing" }[entry.kind];
      return entry.granted ? ["warning", `${inNode}${what}: ${oneLine(entry.reason, WIDTH)}`] : undefined;
    }
    case "change.judged":
      return ["plain", entry.changed ? "  The outputs are new." : "  Nothing has changed since the last time."];
    case "check.finished":
      if (entry.findings.length > 0) return ["bad", `  ✗ ${oneLine(entry.findings.join(" "), WIDTH)}`];
      return entry.check && ["good", `  ✓ ${oneLine(describeCheck(entry.check), WIDTH)}`];
    case "audit.finished":
      return [entry.verdict === "fail" ? "bad" : "quiet", `  ${describeAudit(entry, view)}`];
    case "files.reverted":
      return ["plain", { undo: "Undone", redo: "The undo was undone", rewind: "Files rewound" }[entry.why]];
  }
}

function lastLine(text = ""): string {
  return text.trimEnd().slice(text.trimEnd().lastIndexOf("\n") + 1);
}

/** An edit's texts are left out, since they cannot be read on one line. */
export function briefArgs(args: Args): string {
  const values = Object.values(editIn(args)?.rest ?? args);
  return oneLine(values.map((value) => typeof value === "string" ? value : JSON.stringify(value)).join(" "), WIDTH);
}

/** A short diff of the changed lines and the few around them, or nothing if the call is not an edit. */
export function describeEdit(args: Args): Line[] {
  const edit = editIn(args);
  if (!edit) return [];
  const diff = diffOfEdit(edit);
  const isShown = (index: number): boolean =>
    diff.slice(Math.max(0, index - EDIT.context), index + EDIT.context + 1).some((line) => line[0] !== " ");
  const lines = diff.flatMap((line, index): Line[] => {
    if (!isShown(index)) return index > 0 && isShown(index - 1) ? [{ tone: "quiet", text: "  …" }] : [];
    const text = `${line[0]} ${visible(clip(line.slice(1), EDIT.lineChars))}`;
    return [{ tone: line[0] === " " ? "quiet" : toneOfPatchLine(text), text }];
  });
  // Each side has its own limit, so that a long removal does not hide what took its place.
  const seen: Partial<Record<Tone, number>> = {};
  const kept = lines.filter(({ tone }) => (seen[tone] = (seen[tone] ?? 0) + 1) <= EDIT.linesOfASide);
  const more: Line = { tone: "quiet", text: `… ${count(lines.length - kept.length, "more line")}` };
  return kept.length < lines.length ? [...kept, more] : kept;
}

/** What goes under an entry's line in a log. */
export function detailsOf(entry: Entry): Line[] {
  return entry.type === "tool.started"
    ? describeEdit(entry.args).map((line) => ({ ...line, text: `      ${line.text}` }))
    : [];
}

/** The verdict that is stored as "skipped" is shown as what it means. */
export const VERDICT_WORDS = { pass: "pass", fail: "fail", skipped: "unchecked" } as const;

/** Finished work with no audit has the verdict of one that nobody judged. */
export function auditOf({ audit, status }: RunView): Audit | undefined {
  return audit ?? (status === "done" ? { verdict: "skipped", by: "none", findings: [] } : undefined);
}

export function describeAudit({ verdict, by, findings }: Audit, view: RunView): string {
  if (verdict === "skipped") {
    const why = findings.length > 0 ? "it could not be judged in full" : "nobody judged the work";
    return `${VERDICT_WORDS.skipped} (${view.request.audit === false ? "--no-audit" : why})`;
  }
  if (by === "checks") return `${verdict} (by the checks alone)`;
  const ownWork = [...view.nodes.values()].some((node) => node.model === by);
  return `${verdict} (by ${by}${ownWork ? ", which also did the work" : ""})`;
}

export function describeCost({ costUsd, costEstimated, modelCalls }: RunView): string {
  return `${formatUsd(costUsd)}${costEstimated ? " (estimated)" : ""}, ${count(modelCalls, "model call")}`;
}

/** A move is one line, not an addition and a deletion. */
export function withoutMovedAway(files: FileChange[]): FileChange[] {
  const moved = new Set(files.map(({ from }) => from));
  return files.filter(({ path }) => !moved.has(path));
}

export function describeChanges(files: FileChange[], most = Infinity): Line[] {
  const listed = withoutMovedAway(files);
  const more: Line = { tone: "plain", text: `… and ${count(listed.length - most, "more file")}` };
  return [...listed.slice(0, most).map(describeChange), ...listed.length > most ? [more] : []];
}

function describeChange({ path, change, from }: FileChange): Line {
  const shown = (path: string): string => printable(/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);
  if (from) return { tone: "plain", text: `> ${shown(from)} → ${shown(path)}` };
  const [tone, sign] = ({ added: ["good", "+"], modified: ["warning", "~"], deleted: ["bad", "-"] } as const)[change];
  return { tone, text: `${sign} ${shown(path)}` };
}

/** Status, verdict and cost. */
export function describeEnding(view: RunView): Line {
  const { id, status, undone } = view;
  const audit = auditOf(view);
  const { mark, tone } = STATUS_LOOKS[status];
  const facts = [
    status + (undone ? ", undone" : ""),
    audit && `${audit.verdict === "skipped" ? "" : "audit "}${describeAudit(audit, view)}`,
    describeCost(view),
  ];
  return { tone, text: `${mark} ${facts.filter(Boolean).join(" · ")} · run ${id}` };
}

/** Those that the run's error does not quote. */
export function otherFindings({ audit, stop }: RunView): string[] {
  return audit?.findings.filter((finding) => !stop?.error?.includes(finding)) ?? [];
}

function answerFlags(card: Card | undefined): string {
  if (card?.kind === "project") return `(${card.choices.map((name) => `--project ${name}`).join(" | ")})`;
  if (card?.kind === "question") return "--answer TEXT";
  return card?.kind === "unknown-outcome" ? "[--done | --skip]" : "[--skip]";
}

/** The first node that has a check which a finding quotes, or else the first node. */
function nodeToRewind({ nodes, audit }: RunView): string | undefined {
  const isQuoted = (text: string): boolean => audit?.findings.some((finding) => finding.includes(text)) ?? false;
  const all = [...nodes.values()].map(({ node }) => node);
  return (all.find(({ checks }) => checks.flatMap(Object.values).some(isQuoted)) ?? all[0])?.id;
}

/** What the user can do about a run that has stopped. */
export function nextStep(view: RunView): string | undefined {
  const { id, status, files, undone, request } = view;
  const step = howToGoOn(view);
  const isUnfinished = ["failed", "budget", "interrupted", "cancelled"].includes(status);
  if (!isUnfinished || files.length === 0 || undone || request.delegated) return step;
  return `${step ? `${step}, or get` : "Get"} the files back with: agentcore undo ${id}`;
}

function howToGoOn(view: RunView): string | undefined {
  const { id, status, approvals, stop, nodes, audit, request } = view;
  if (request.agent) {
    return status === "done" ? undefined : `Talk to it again with: agentcore agent run ${request.agent}`;
  }
  const [first] = approvals.values();
  const hostFlags = missingHostFlags(view);
  if (status === "planned") return `Start it with: agentcore approve ${id}${hostFlags}`;
  if (status === "waiting") {
    const flags = answerFlags(first?.card);
    return `Answer with: agentcore approve ${id}${approvals.size > 1 ? ` ${first?.node}` : ""} ${flags}${hostFlags}`;
  }
  if (status === "interrupted" || status === "cancelled") return `Go on with: agentcore resume ${id}`;
  if (status !== "failed" || stop?.badInput || nodes.size === 0) return undefined;
  // With no model to repair it, a resume would only judge the same outputs again.
  const settled = audit?.by === "checks" &&
    [...nodes.values()].every(({ node, status }) => isToolNode(node) && status === "done");
  return `Try again with: agentcore ${settled ? `rewind ${id} ${nodeToRewind(view)}` : `resume ${id}`}${hostFlags}`;
}

export function toneOfPatchLine(line: string): Tone {
  if (/^(diff |--- |\+\+\+ )/.test(line)) return "heading";
  return ({ "+": "good", "-": "bad", " ": "plain" } as const)[line.charAt(0)] ?? "quiet";
}
