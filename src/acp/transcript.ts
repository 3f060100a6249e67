/** Turns one run's events into session updates, both as they happen and when a session is loaded. */
import type { PlanEntry, SessionUpdate, ToolCallContent } from "@agentclientprotocol/sdk";
import { messageOf } from "../base/errors.ts";
import { count, oneLine, paragraphs } from "../base/text.ts";
import type { Args } from "../protocol/conversation.ts";
import {
  briefArgs,
  describeChanges,
  describeEnding,
  describeEntry,
  nextStep,
  otherFindings,
} from "../protocol/describe_entry.ts";
import type { Entry, EventOf, LiveOutput } from "../protocol/events.ts";
import { callOfIntent, isTurn } from "../protocol/keys.ts";
import { isToolNode } from "../protocol/plan.ts";
import { roundUsd } from "../protocol/run_result.ts";
import type { NodeView, RunView } from "../protocol/run_view.ts";
import type { Service } from "../service/service.ts";
import { diffRun } from "../service/undo.ts";
import type { EditorLink } from "./editor.ts";
import { describeToolCall, diffsOf, intendedDiff, outputContent, verbatim, verbatimContent } from "./tool_calls.ts";

const PLAN_ENTRY_CHARS = 200;
const SHOWN_FILES = 100;
const LIVE_OUTPUT_CHARS = 4000;
const LIVE_OUTPUT_EVERY_MS = 250;

interface OpenCall {
  node?: string;
  args: Args;
  output: string;
  shownAt: number;
}

export class Transcript {
  readonly #calls = new Map<string, OpenCall>();
  /** The latest reply, as far as it has been shown. */
  #reply = "";
  #isReplying = false;
  /** The session's messages are one text to an editor, so each but the first begins with a blank line. */
  #hasSpoken = false;
  #tokens = { used: 0, size: 0 };

  /** `view` stays current. `earlierUsd` is what the session cost before this run. */
  constructor(
    private readonly service: Service,
    private readonly editor: EditorLink,
    private readonly view: RunView,
    private readonly earlierUsd: number,
  ) {}

  /** Only a node that works alone is streamed. The planner and the auditor write JSON, and parallel nodes would mix. */
  output({ node, source, text, aside }: LiveOutput): void {
    if (aside) return;
    const [key, call] = [...this.#calls].findLast(([, call]) => call.node === node) ?? [];
    if (key && call) return this.#showProgress(key, call, text);
    const running = [...this.view.nodes.values()].filter(({ status }) => status === "running");
    if (running.length !== 1 || running[0]!.node.id !== node) return;
    if (source === "thinking") return this.editor.say(text, "agent_thought_chunk");
    if (this.#isReplying) this.editor.say(text, "agent_message_chunk");
    else this.say(text);
    this.#reply = this.#isReplying ? this.#reply + text : text;
    this.#isReplying = true;
  }

  entry(entry: Entry): void {
    switch (entry.type) {
      case "model.started":
        this.#isReplying = false;
        return;
      case "model.sized":
        this.#tokens.size = entry.promptTokens;
        return;
      case "model.charged":
        return this.#showCost(entry);
      case "plan.made":
      case "repair.planned":
      case "node.started":
      case "node.finished":
        return this.editor.send({ sessionUpdate: "plan", entries: [...this.view.nodes.values()].map(planEntry) });
      case "tool.started":
        return this.#showCall(callOfIntent(entry.key ?? ""), entry);
      case "tool.finished":
        return this.#showResult(entry.key ?? "", entry);
      case "notice":
      case "retry.decided":
      case "conversation.compacted": {
        const line = describeEntry(entry, this.view);
        return line && this.editor.say(`${line.text.trim()}\n\n`, "agent_thought_chunk");
      }
    }
  }

  /** For a loaded session, whose streamed text was never stored. */
  storedEntry(entry: Entry): void {
    if (entry.type === "model.finished" && isTurn(entry.key) && entry.reply?.text) {
      this.say(this.#reply = entry.reply.text);
    } else if (entry.type === "approval.answered" && entry.text) this.editor.say(entry.text, "user_message_chunk");
    else if (entry.type === "approval.requested" && entry.card.kind === "question") this.say(entry.card.question);
    else this.entry(entry);
  }

  /** The changed files, the answer unless it was streamed, and the verdict and cost. */
  end(): void {
    const { view, view: { files, stop } } = this;
    for (const key of this.#calls.keys()) this.editor.send({ ...this.#updateOf(key), status: "failed" });
    if (files.length > 0) this.editor.send(this.#changes());
    if (stop?.answer && stop.answer.trim() !== this.#reply.trim()) this.say(stop.answer);
    const findings = otherFindings(view).map((finding) => `- ${finding}`);
    const facts = [stop?.error, ...findings, describeEnding(view).text, nextStep(view)].filter(Boolean);
    this.say(verbatim(facts.join("\n")));
  }

  say(text: string): void {
    this.editor.say(this.#hasSpoken ? `\n\n${text}` : text, "agent_message_chunk");
    this.#hasSpoken = true;
  }

  #showCost({ node, usage }: EventOf<"model.charged">): void {
    if (node) this.#tokens.used = usage.input + usage.cacheRead + usage.cacheWrite + usage.output;
    const cost = { amount: roundUsd(this.earlierUsd + this.view.costUsd), currency: "USD" };
    this.editor.send({ sessionUpdate: "usage_update", ...this.#tokens, cost });
  }

  #showCall(key: string, { node, tool, args }: EventOf<"tool.started">): void {
    const call = describeToolCall(tool, args, this.view.workspace);
    const toolCallId = `${this.view.id}/${key}`;
    // A call that stopped for a card begins again under the same key.
    if (!this.#calls.has(key)) {
      this.editor.send({ sessionUpdate: "tool_call", toolCallId, status: "in_progress", ...call });
    }
    this.#calls.set(key, { node, args, output: "", shownAt: 0 });
  }

  #showProgress(key: string, call: OpenCall, text: string): void {
    call.output = (call.output + text).slice(-LIVE_OUTPUT_CHARS);
    if (this.service.clock.now() - call.shownAt < LIVE_OUTPUT_EVERY_MS) return;
    call.shownAt = this.service.clock.now();
    this.editor.send({ ...this.#updateOf(key), content: outputContent(call.output) });
  }

  #showResult(key: string, { tool, outcome, output, stderr, error, saw }: EventOf<"tool.finished">): void {
    const call = this.#calls.get(key);
    this.#calls.delete(key);
    const status = outcome === "done" ? "completed" : "failed";
    const said = outputContent(paragraphs(error, output, stderr));
    const update = { ...this.#updateOf(key), status } as const;
    // A call that was refused never began.
    if (!call) return this.editor.send({ ...update, sessionUpdate: "tool_call", title: tool, content: said });
    const diff = outcome === "done" ? intendedDiff(tool, call.args, this.view.workspace) : [];
    if (diff.length === 0 || saw?.created !== false) {
      return this.editor.send({ ...update, content: diff.length > 0 ? diff : said });
    }
    this.editor.send(this.#storedDiffs([saw.path]).then((content) => ({ ...update, content })));
  }

  /** It includes what commands changed. */
  async #changes(): Promise<SessionUpdate> {
    const { id, files } = this.view;
    const list = verbatimContent(describeChanges(files, SHOWN_FILES).map(({ text }) => text).join("\n"));
    return {
      sessionUpdate: "tool_call",
      toolCallId: `${id}/changes`,
      title: `Changed ${count(files.length, "file")}. To undo: agentcore undo ${id}`,
      kind: "edit",
      status: "completed",
      content: [list, ...await this.#storedDiffs()],
    };
  }

  async #storedDiffs(paths?: string[]): Promise<ToolCallContent[]> {
    try {
      return diffsOf((await diffRun(this.service, this.view.id, { paths })).patch, this.view.workspace);
    } catch (error) {
      // The snapshots of an old run may be gone.
      return outputContent(messageOf(error));
    }
  }

  #updateOf(key: string): { sessionUpdate: "tool_call_update"; toolCallId: string } {
    return { sessionUpdate: "tool_call_update", toolCallId: `${this.view.id}/${key}` };
  }
}

/** The protocol has no status for a failure, so the words say it. */
function planEntry({ node, status }: NodeView): PlanEntry {
  const work = oneLine(isToolNode(node) ? `${node.tool} ${briefArgs(node.args)}` : node.prompt, PLAN_ENTRY_CHARS);
  return {
    content: status === "failed" || status === "skipped" ? `(${status}) ${work}` : work,
    priority: "medium",
    status: status === "done" ? "completed" : status === "running" || status === "waiting" ? "in_progress" : "pending",
  };
}
