/** A card as a permission request. Its words and choices are those of every other front end. */
import type { PermissionOption, ToolCall } from "@agentclientprotocol/sdk";
import type { Answer, Approval } from "../protocol/approval.ts";
import { describeCard } from "../protocol/describe_card.ts";
import type { RunView } from "../protocol/run_view.ts";
import { describeToolCall, verbatimContent } from "./tool_calls.ts";

export const IN_WORDS: PermissionOption = { optionId: "words", name: "answer in my next message", kind: "allow_once" };

const OPTION_KINDS = {
  approve: "allow_once",
  done: "allow_once",
  always: "allow_always",
  skip: "reject_once",
} as const;

export function permissionRequest(
  approval: Approval,
  view: RunView,
): { toolCall: ToolCall; options: PermissionOption[] } {
  const { id, card } = approval;
  const { title, lines, choices, takesText } = describeCard(approval, view);
  const call = "args" in card ? describeToolCall(card.tool, card.args, view.workspace) : undefined;
  const options = choices.map(({ key, label, answer }): PermissionOption => (
    { optionId: key, name: label, kind: OPTION_KINDS[answer.decision] }
  ));
  return {
    toolCall: {
      ...call,
      toolCallId: `${view.id}/${id}`,
      title,
      // Some clients allow whatever is marked as reading without asking anyone.
      kind: call && ["edit", "delete", "execute"].includes(call.kind ?? "") ? call.kind : "other",
      status: "pending",
      content: [...lines.length > 0 ? [verbatimContent(lines.join("\n"))] : [], ...call?.content ?? []],
    },
    options: takesText ? options.toSpliced(-1, 0, IN_WORDS) : options,
  };
}

export function answerOf(optionId: string, approval: Approval, view: RunView): Answer {
  const choice = describeCard(approval, view).choices.find(({ key }) => key === optionId);
  if (!choice) throw new Error(`The editor chose "${optionId}", which is not one of the options`);
  return choice.answer;
}
