/** What the page knows of a run: a fold over the messages of its WebSocket. */
import { editArgs } from "../../protocol/approval.ts";
import type { Args } from "../../protocol/conversation.ts";
import { describeEntry, type Line } from "../../protocol/describe_entry.ts";
import type { Entry, EventOf, LiveOutput } from "../../protocol/events.ts";
import { isToolNode } from "../../protocol/plan.ts";
import { applyEntry, foldRun, type RunView } from "../../protocol/run_view.ts";

type Message = Entry | LiveOutput & { type: "output" };

const KEPT_OUTPUT_CHARS = 100_000;
const KEPT_OUTPUT_PIECES = 1000;

export class Feed {
  view?: RunView;
  readonly activity: (Line & { node?: string })[] = [];
  /** The latest live output of nodes. Neighbours from one node and source are joined. */
  readonly output: LiveOutput[] = [];
  /** Spent on classifying, planning and auditing, which belong to no node. */
  readonly stageUse = new Map<string, { tokens: number; costUsd: number }>();
  /** The arguments of tool nodes that were changed on a card. */
  readonly editedArgs = new Map<string, Args>();
  #outputChars = 0;

  /** Where to go on from after a lost connection. */
  get seq(): number {
    return this.view?.seq ?? 0;
  }

  take(message: Message): void {
    if (message.type === "output") this.#addOutput(message);
    else if (message.seq > this.seq) this.#addEntry(message);
  }

  #addEntry(entry: Entry): void {
    if (entry.type === "approval.answered") this.#noteEdit(entry);
    if (this.view) applyEntry(this.view, entry);
    else this.view = foldRun([entry]);

    const line = describeEntry(entry, this.view);
    if (line) this.activity.push({ ...line, node: "node" in entry ? entry.node : undefined });
    if (entry.type !== "model.charged" || this.view.nodes.has(entry.node ?? "")) return;
    const { tokens = 0, costUsd = 0 } = this.stageUse.get(entry.stage) ?? {};
    const { input, cacheRead, cacheWrite, output } = entry.usage;
    this.stageUse.set(entry.stage, {
      tokens: tokens + input + cacheRead + cacheWrite + output,
      costUsd: costUsd + entry.usd,
    });
  }

  #noteEdit({ id, node: nodeId = "", decision, args }: EventOf<"approval.answered">): void {
    const card = this.view?.approvals.get(id)?.card;
    const node = this.view?.nodes.get(nodeId)?.node;
    if (decision === "skip" || !card || !("args" in card) || !node || !isToolNode(node)) return;
    if (args || card.kind === "fix") this.editedArgs.set(nodeId, editArgs(card.args, args));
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
