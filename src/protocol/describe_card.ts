/** Plans and cards in words, the same for every front end. Hidden characters are spelt out, never dropped. */
import type { Answer, Approval, Card, Omission } from "./approval.ts";
import type { Args } from "./conversation.ts";
import { diffOfEdit, editIn } from "./describe_edit.ts";
import { type Check, isToolNode, type PlanNode } from "./plan.ts";
import type { RunView } from "./run_view.ts";
import { visible } from "../base/terminal_text.ts";
import { clip, count, formatUsd } from "../base/text.ts";

const SHOWN_NODES = 40;
const SHOWN_NODE_CHARS = 1500;
const SHOWN_OMISSIONS = 5;

export interface CardText {
  title: string;
  lines: string[];
  /** The possible answers, the usual one first. */
  choices: { key: string; label: string; answer: Answer }[];
  /** Whether the arguments can be edited before approving. */
  editable: boolean;
  /** Whether it can be answered in the person's own words, with `answerInWords`. */
  takesText: boolean;
}

const approve = (label: string): CardText["choices"][number] => ({ key: "y", label, answer: { decision: "approve" } });
const skip = (label: string): CardText["choices"][number] => ({ key: "n", label, answer: { decision: "skip" } });

export function answerInWords(text: string): Answer {
  return { decision: "approve", text };
}

export function describeCard({ card, node }: Approval, view: RunView): CardText {
  const { title, lines, choices } = wordsFor(card, view);
  return {
    title: node && view.nodes.size > 1 ? `${node}: ${title}` : title,
    lines: lines.flatMap((line) => visible(line).split("\n")),
    choices,
    editable: "args" in card,
    takesText: card.kind === "question",
  };
}

function wordsFor(card: Card, view: RunView): Omit<CardText, "editable" | "takesText"> {
  switch (card.kind) {
    case "plan":
      return { title: "Run this plan?", lines: describePlan(view), choices: [approve("run it"), skip("decline")] };
    case "write":
      return {
        title: `Allow this task to write and run commands in ${visible(view.workspace)}?`,
        lines: ["It begins with:", ...describeCall(card), card.caution ?? [], ...describeOmitted(card.omitted)].flat(),
        choices: [approve("allow"), { key: "a", label: "always here", answer: { decision: "always" } }, skip("refuse")],
      };
    case "high-risk":
      return {
        title: "Allow this high-risk call?",
        lines: [...describeCall(card), ...card.caution ? [card.caution] : []],
        choices: [approve("allow"), skip("skip")],
      };
    case "no-copy":
      return {
        title: "This call was kept from changing files that undo cannot restore. Allow that, and run it again?",
        lines: [...describeCall(card), ...card.omitted.map(({ path, reason }) => `${path} (${reason})`)],
        choices: [approve("allow"), skip("skip")],
      };
    case "unknown-outcome":
      return {
        title: "This call was cut short, and may or may not have done its work. Run it again?",
        lines: describeCall(card),
        choices: [approve("run again"), { key: "d", label: "it is done", answer: { decision: "done" } }, skip("skip")],
      };
    case "fix":
      return {
        title: "The call failed. Run this in its place?",
        lines: [card.error, "", ...describeCall(card)],
        choices: [approve("run it"), skip("let it fail")],
      };
    case "prompt":
      return {
        title: "Let a model work on this?",
        lines: [card.reason, "", clip(card.prompt, SHOWN_NODE_CHARS)],
        choices: [approve("go ahead"), skip("skip")],
      };
    case "host":
      return {
        title: `Allow connections to ${visible(card.host)}?`,
        lines: [
          card.private ? "This address is on your own machine or network." : "This host is outside the grant.",
          "Whatever the run has read could be sent there.",
        ],
        choices: [approve("allow"), skip("refuse")],
      };
    case "question":
      return {
        title: "The model has a question",
        lines: [card.question],
        choices: [
          ...card.options.map((option, index) => (
            { key: String(index + 1), label: visible(option).replaceAll("\n", " "), answer: answerInWords(option) }
          )),
          skip("do not answer"),
        ],
      };
    case "permission":
      return {
        title: "Allow this for the rest of the run?",
        lines: [
          ...card.git ? ["Git: commit, and change branches and history"] : [],
          ...card.hosts.length > 0
            ? [`Network: ${card.hosts.join(", ")}`, "Whatever the run has read could be sent there."]
            : [],
          ...card.privateHosts.length > 0 ? [`On your own machine or network: ${card.privateHosts.join(", ")}`] : [],
          ...describeArgs({ reason: card.reason }).map((line) => `  ${line}`),
        ],
        choices: [approve("allow"), skip("refuse")],
      };
    case "limit":
      return {
        title: "The task has reached a limit. Go on?",
        lines: [card.reason, ...card.report ? ["", card.report] : []],
        choices: [approve("go on"), skip("stop")],
      };
    case "job":
      return {
        title: `${card.action.replace(/^./, (first) => first.toUpperCase())} the job ${visible(card.name)}?`,
        lines: card.lines,
        choices: [approve(`${card.action} it`), skip("decline")],
      };
    case "project":
      return {
        title: "Which project is meant?",
        lines: [],
        choices: [
          ...card.choices.map((choice, index) => (
            { key: String(index + 1), label: choice, answer: { decision: "approve", choice } as const }
          )),
          skip("none of them"),
        ],
      };
  }
}

/** Every argument, whole. */
export function describeCall({ tool, args }: { tool: string; args: Args }): string[] {
  return [tool, ...describeArgs(args).map((line) => `  ${line}`)];
}

function describeArgs(args: Args): string[] {
  const edit = editIn(args);
  if (edit) {
    return [...describeArgs(edit.rest), "change:", ...diffOfEdit(edit).map((line) => `  │${line[0]} ${line.slice(1)}`)];
  }
  return Object.entries(args).flatMap(([name, value]) => {
    const lines = (typeof value === "string" ? value.replace(/\n$/, "") : JSON.stringify(value) ?? "").split("\n");
    return lines.length > 1 ? [`${name}:`, ...lines.map((line) => `  │ ${line}`)] : [`${name}: ${lines[0]}`];
  });
}

export function describeCheck(check: Check): string {
  if ("file" in check) return `writes ${check.file}`;
  return "contains" in check ? `output contains "${check.contains}"` : `\`${check.command}\` succeeds`;
}

export function describePlan(view: RunView): string[] {
  if (!view.planned) return [];
  const { goal, nodes } = view.planned.plan;
  const more = nodes.length - SHOWN_NODES;
  return [
    ...goal ? [`Goal: ${goal}`] : [],
    ...nodes.slice(0, SHOWN_NODES).flatMap((node, index) => describeNode(node, index, view)),
    ...more > 0 ? [`… and ${count(more, "more node")}: agentcore show ${view.id} --plan`] : [],
    ...describeGrant(view),
  ].flatMap((line) => visible(line).split("\n"));
}

function describeNode(node: PlanNode, index: number, view: RunView): string[] {
  const tools = isToolNode(node)
    ? node.tool
    : `model${node.profile ? ` as ${node.profile}` : ""}, with ${
      node.tools ? node.tools.join(", ") || "no tools" : "the usual tools"
    }`;
  const after = node.needs.length > 0 ? `, after ${clip(node.needs.join(", "), 80)}` : "";
  // A direct task's prompt is the goal over again.
  const body = isToolNode(node)
    ? describeArgs(node.args).join("\n")
    : view.planned?.origin === "direct"
    ? ""
    : node.prompt;
  const shown = body.length > SHOWN_NODE_CHARS
    ? `${clip(body, SHOWN_NODE_CHARS)}\n(the rest: agentcore show ${view.id} --plan)`
    : body.trimEnd();
  return [
    `${index + 1}. ${node.id} (${tools}${after})${node.risk ? " HIGH RISK" : ""}`,
    ...[...shown ? shown.split("\n") : [], ...node.checks.map((check) => `check: ${describeCheck(check)}`)]
      .map((line) => `   ${line}`),
  ];
}

/** The flags that the plan's private addresses still need, each with a space before it. */
export function missingHostFlags({ planned, request: { allowHost = [] } }: RunView): string {
  const isAllowed = (host: string): boolean =>
    allowHost.includes(host) || allowHost.includes(host.replace(/:\d+$/, ""));
  return planned?.privateHosts?.filter((host) => !isAllowed(host)).map((host) => ` --allow-host ${host}`).join("") ??
    "";
}

export function describeGrant(view: RunView): string[] {
  const { planned, workspace, project, request, budgetUsd } = view;
  if (!planned) return [];
  const { grant, plan, providers, omitted } = planned;
  const moved = request.project !== undefined || workspace === (request.workspace ?? request.cwd)
    ? ""
    : `, not ${request.cwd}`;
  const hosts = [
    ...new Set([...grant.hosts, ...request.allowHost ?? []]),
    ...grant.web ? ["pages that the task or a search names"] : [],
  ];
  const refused = plan.network.filter((host) => !grant.hosts.includes(host));
  const hostFlags = missingHostFlags(view);
  const acting = [...new Set(plan.nodes.filter(isToolNode).map((node) => node.tool))];
  const access = grant.git ? "read and write, .git too" : grant.write ? "read and write" : "read only";
  return [
    `Folder: ${workspace} (${project ? `project ${project}${moved}; ` : ""}${access})`,
    `Network: ${hosts.join(", ") || "none"}${refused.length > 0 ? ` (not allowed here: ${refused.join(", ")})` : ""}`,
    ...hostFlags ? [`A private address needs a card of its own, or${hostFlags}`] : [],
    ...grant.secrets.length > 0 ? [`Secrets: ${grant.secrets.join(", ")}`] : [],
    providers.length > 0
      ? `Seen by: ${providers.join(", ")}; budget ${formatUsd(budgetUsd ?? 0)}`
      : "Seen by: no model",
    ...planned.origin === "planner" && acting.length > 0
      ? [`If a call or the audit fails, a model may try other calls of ${acting.join(", ")}`]
      : [],
    ...planned.cautions ?? [],
    ...describeOmitted(omitted),
  ];
}

export function describeOmitted(omitted: Omission[]): string[] {
  const shown = omitted.slice(0, SHOWN_OMISSIONS).map(({ path, reason }) => `${path} (${reason})`).join(", ");
  const more = omitted.length > SHOWN_OMISSIONS ? ` and ${omitted.length - SHOWN_OMISSIONS} more` : "";
  return omitted.length > 0 ? [`Undo cannot restore: ${shown}${more}`] : [];
}
