/** What the page knows of a run: a fold over the messages of its WebSocket. */
import { type Args, editArgs } from "../../protocol/conversation.ts";
import { describeEntry, type Line } from "../../protocol/describe_entry.ts";
import type { Entry, EventOf, LiveOutput } from "../../protocol/events.ts";
import { isToolNode } from "../../protocol/plan.ts";
import { applyEntry, foldRun, type RunView } from "../../protocol/run_view.ts";
import { inPageWords } from "./page_words.ts";

type FeedMessage = Entry | LiveOutput & { type: "output" };

const KEPT_OUTPUT_CHARS = 100_000;
const KEPT_OUTPUT_PIECES = 1000;

/** It neither works nor waits for an answer. */
export function hasEnded({ status }: RunView): boolean {
  return status !== "planned" && status !== "running" && status !== "waiting";
}

export class RunFeed {
  view?: RunView;
  readonly activity: (Line & { node?: string })[] = [];
  /** The latest live output of nodes. Neighbours from one node and source are joined. */
  readonly output: LiveOutput[] = [];
  /** Spent on classifying, planning and auditing, which belong to no node. */
  readonly stageUse = new Map<string, { tokens: number; costUsd: number }>();
  /** The arguments of tool nodes that were changed on a card. */
  readonly editedArgs = new Map<string, Args>();
  /** When it last stopped. */
  stoppedAt = 0;
  readonly #undos: EventOf<"files.reverted">[] = [];
  #outputChars = 0;

  /** Where to go on from after a lost connection. */
  get seq(): number {
    return this.view?.seq ?? 0;
  }

  take(message: FeedMessage): void {
    if (message.type === "output") this.#addOutput(message);
    else if (message.seq > this.seq) this.#addEntry(message);
  }

  #addEntry(entry: Entry): void {
    if (entry.type === "approval.answered") this.#noteEdit(entry);
    if (entry.type === "run.stopped") this.stoppedAt = entry.at;
    if (entry.type === "files.reverted" && entry.why !== "rewind") this.#undos.push(entry);
    if (this.view) applyEntry(this.view, entry);
    else this.view = foldRun([entry]);

    const line = describeEntry(entry, this.view);
    const node = "node" in entry ? entry.node : undefined;
    // A call is shown as it was made, even if it holds one of agentcore's own flags.
    if (line) {
      this.activity.push({ ...line, node, text: entry.type === "tool.started" ? line.text : inPageWords(line.text) });
    }
    if (entry.type !== "model.charged" || this.view.nodes.has(entry.node ?? "")) return;
    const { tokens = 0, costUsd = 0 } = this.stageUse.get(entry.stage) ?? {};
    const { input, cacheRead, cacheWrite, output } = entry.usage;
    this.stageUse.set(entry.stage, {
      tokens: tokens + input + cacheRead + cacheWrite + output,
      costUsd: costUsd + entry.usd,
    });
  }

  /** Only what was changed is taken from the card, so that the other arguments keep their references. */
  #noteEdit({ id, node: nodeId = "", decision, args }: EventOf<"approval.answered">): void {
    const card = this.view?.approvals.get(id)?.card;
    const node = this.view?.nodes.get(nodeId)?.node;
    if (decision === "skip" || !card || !("args" in card) || !node || !isToolNode(node)) return;
    const earlier = this.editedArgs.get(nodeId);
    // A card after an edit shows either that edit or, on a new try, the planned call again.
    const base = card.kind === "fix" || earlier ? card.args : node.args;
    if (args || base !== node.args) this.editedArgs.set(nodeId, editArgs(base, args));
  }

  /** Whether the run's change to this file has been taken back, alone or with the rest. */
  isUndone(path: string): boolean {
    const reaches = (named: string): boolean => named === "." || `${path}/`.startsWith(`${named}/`);
    return this.#undos.findLast(({ paths }) => paths?.some(reaches) ?? true)?.why === "undo";
  }

  #addOutput({ node, source, text }: LiveOutput): void {
    // The planner and the auditor write JSON, which is shown in better ways once it is whole.
    if (node === undefined) return;
    const last = this.output.at(-1);
    if (last && last.node === node && last.source === source) last.text += text;
    else this.output.push({ node, source, text });
    this.#outputChars += text.length;

    while (this.#outputChars > KEPT_OUTPUT_CHARS || this.output.length > KEPT_OUTPUT_PIECES) {
      const first = this.output[0]!;
      const excess = this.output.length > KEPT_OUTPUT_PIECES ? Infinity : this.#outputChars - KEPT_OUTPUT_CHARS;
      this.#outputChars -= Math.min(excess, first.text.length);
      first.text = first.text.slice(excess);
      if (!first.text) this.output.shift();
    }
  }
}
