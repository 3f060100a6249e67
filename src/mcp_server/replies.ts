/** Describes runs for an MCP client. */
import type { CallToolResult } from "@modelcontextprotocol/server";
import { describeCard } from "../protocol/describe_card.ts";
import { nextStep } from "../protocol/describe_entry.ts";
import type { EventOf } from "../protocol/events.ts";
import { resultOf } from "../protocol/run_result.ts";
import type { RunView } from "../protocol/run_view.ts";

/** The run as `--json` prints it, with what to do next. */
export function runReply(view: RunView, extra: object = {}): CallToolResult {
  const structuredContent = { ...resultOf(view), next: describeNext(view) ?? null, ...extra };
  const isError = view.status === "failed" || view.status === "budget";
  return { content: [{ type: "text", text: JSON.stringify(structuredContent) }], structuredContent, isError };
}

/** A tool's output as it is, and what else there is to say in a block of its own. */
export function callReply(view: RunView, call: EventOf<"tool.finished"> | undefined): CallToolResult {
  const done = view.status === "done";
  const failure = view.status === "waiting" ? describeNext(view) : call?.error ?? view.stop?.error;
  const texts = [call?.output, call?.stderr && `stderr: ${call.stderr}`, ...call?.notes ?? [], !done && failure]
    .filter((text) => typeof text === "string" && text !== "") as string[];
  if (texts.length === 0) texts.push(done ? "Done. There was no output." : `Run ${view.id} is ${view.status}.`);
  return {
    content: texts.map((text) => ({ type: "text", text })),
    isError: !done,
    _meta: { "agentcore/run": view.id },
  };
}

function describeNext(view: RunView): string | undefined {
  if (view.status === "running") return "It is still running. Call follow_run.";
  if (view.status !== "waiting") return nextStep(view) && `For a person, in a terminal. ${nextStep(view)}`;
  const cards = [...view.approvals.values()].map((approval) => describeCard(approval, view));
  return [
    `Run ${view.id} waits for a person. An MCP client cannot approve this:`,
    ...cards.flatMap(({ title, lines }) => [title, ...lines]).map((line) => `  ${line}`),
    `Ask them to use the dashboard or a terminal. ${nextStep(view)}`,
    "Afterwards, get_result has the outcome.",
  ].join("\n");
}
