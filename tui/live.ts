/** A run while this process drives it, drawn below the shell's own output. */
import { messageOf } from "../src/base/errors.ts";
import { commandIn } from "../src/protocol/chat_line.ts";
import { describeEntry, isKeptWork, sinceLastStart } from "../src/protocol/describe_entry.ts";
import type { Entry, LiveOutput } from "../src/protocol/events.ts";
import { isTurn } from "../src/protocol/keys.ts";
import { isToolNode } from "../src/protocol/plan.ts";
import { cardsOf, type RunView } from "../src/protocol/run_view.ts";
import { answerApproval, cancelRun, sendMessage, type Watch } from "../src/service/runs.ts";
import type { Service } from "../src/service/service.ts";
import { terminalWidth } from "./mount.tsx";
import { Cards } from "./run/cards.ts";
import { Graph } from "./run/graph.ts";
import { headerOf, markOf } from "./run/status.ts";
import { Tail } from "./run/tail.ts";
import { RunTranscript } from "./run/transcript.ts";
import type { Screen, Stopper } from "./screen.ts";
import { type Size, span, type TextRow } from "./text/rows.ts";
import type { Dialog } from "./widgets/dialog.ts";
import { Editor } from "./widgets/editor.ts";
import { type Binding, dispatch, keyBar, type KeyPress, STOPPING_BAR } from "./widgets/keys.ts";
import { inside, panel } from "./widgets/panel.ts";

/** These are shown only while they last. */
const UNDER_WAY: Entry["type"][] = ["model.started", "tool.started"];

export class LiveRun implements Screen {
  hasTranscript = false;
  readonly #startedAt = Date.now();
  readonly #tail = new Tail();
  readonly #transcript = new RunTranscript();
  readonly #awaitingModel = new Set<string | undefined>();
  #settled: TextRow[] = [];
  readonly #cards: Cards;
  readonly #message: Editor;
  #run?: { view: RunView; graph: Graph };
  #dialog?: Dialog;

  /** A chat passes its own editor, so that what is typed and not sent becomes the start of the next task. */
  constructor(private readonly service: Service, readonly stop: Stopper, private readonly chatDraft?: Editor) {
    this.#message = chatDraft ?? new Editor();
    this.#cards = new Cards({
      answer: (run, approval, answer) => answerApproval(service, run, approval, answer),
      ask: (dialog) => this.#dialog = dialog,
    });
  }

  watch(): Watch {
    return {
      attended: true,
      signal: this.stop.signal,
      onStart: (view, entries) => {
        this.#run = { view, graph: new Graph(view) };
        for (const entry of sinceLastStart(entries)) this.#note(entry, view);
      },
      onEntry: (entry, view) => this.#note(entry, view),
      onOutput: (output) => this.#stream(output),
    };
  }

  takeSettled(): TextRow[] {
    return this.#settled.splice(0);
  }

  tick(): void {
    this.#cards.tick();
    // Its card may have been answered from another process.
    if (this.#dialog?.closed || !this.#asking()) this.#dialog = undefined;
  }

  press(key: KeyPress): void {
    const asking = this.#asking();
    if (key.name === "ctrl-c") return this.stop.interrupt();
    if (this.#dialog && !this.#dialog.closed) return this.#dialog.press(key);
    if (asking && !this.#message.text) {
      if (this.#cards.swallows(key, asking) || dispatch(this.#bindings(), key)) return;
    } else if (!dispatch(this.#bindings(), key)) this.#message.press(key);
    this.#cards.hold();
  }

  draw({ width, height }: Size): TextRow[] {
    if (!this.#run) return [[span(" "), markOf("running"), span(" Starting", "quiet")]];
    const { view, graph } = this.#run;
    const dialog = this.#dialog?.closed ? undefined : this.#dialog;
    const asking = this.#asking();
    const header = [...this.hasTranscript ? [[]] : [], ...headerOf(view, width, this.#startedAt)];
    const prompt = asking && !this.#message.text
      ? []
      : this.#message.prompt({ width, height: 3 }, "Type to steer the run");

    const available = { width, height: height - header.length - prompt.length - 1 };
    const body = asking ? this.#question(view, graph, dialog, available) : this.#work(view, graph, available);
    const interrupt = { keys: ["ctrl-c"], label: "interrupt", run: this.stop.interrupt };
    const bar = this.stop.signal.aborted
      ? STOPPING_BAR
      : keyBar(dialog?.bindings() ?? this.#bindings(), width, [interrupt]);
    return [...header, ...body, ...prompt, bar];
  }

  /** The card gets all the space that it needs, and the graph what is left. */
  #question(view: RunView, graph: Graph, dialog: Dialog | undefined, available: Size): TextRow[] {
    const question = dialog?.draw(available) ?? this.#cards.draw(view, available);
    const height = Math.min(graph.rows.length + 2, available.height - question.length);
    return [...graph.rows.length > 1 && height > 2 ? graph.panel({ ...available, height }) : [], ...question];
  }

  /** The output grows only as it fills, so that a short run does not push what came before it off the screen. */
  #work(view: RunView, graph: Graph, { width, height }: Size): TextRow[] {
    const graphHeight = Math.min(graph.rows.length + 2, Math.ceil(height * 0.6));
    const plan = graphHeight > 2 ? graph.panel({ width, height: graphHeight }) : [];
    const most = { width, height: height - plan.length };
    const rows = this.#tail.draw(inside(most), view.nodes.size > 1);
    return rows.length > 0 ? [...plan, ...panel({ title: "Output" }, rows, { width, height: rows.length + 2 })] : plan;
  }

  #asking(): RunView | undefined {
    return this.#run && cardsOf(this.#run.view).length > 0 ? this.#run.view : undefined;
  }

  #bindings(): Binding[] {
    if (!this.#run) return [];
    const { id } = this.#run.view;
    const asking = this.#asking();
    const cancel = { keys: ["ctrl-x"], label: "cancel this task", run: () => this.#try(cancelRun(this.service, id)) };
    const inChat = this.chatDraft ? [cancel] : [];
    if (!this.#message.text) return [...asking ? this.#cards.bindings(asking) : [], ...inChat];
    return [
      { keys: ["enter"], label: "send", run: () => this.#send(id) },
      { keys: ["esc"], label: asking ? "clear it, to answer the card" : "clear", run: () => this.#message.text = "" },
      ...inChat,
    ];
  }

  #send(id: string): void {
    const text = this.#message.text.trim();
    if (this.chatDraft && commandIn(text)) {
      return this.#tail.note({
        tone: "warning",
        text: "A command is for the prompt. It waits there until this task ends.",
      });
    }
    this.#message.text = "";
    if (text) this.#try(sendMessage(this.service, id, text));
  }

  #try(command: Promise<unknown>): void {
    command.catch((error) => this.#tail.note({ tone: "bad", text: messageOf(error) }));
  }

  #note(entry: Entry, view: RunView): void {
    if (isKeptWork(entry, view)) return;
    const node = "node" in entry ? entry.node : undefined;
    if (entry.type === "model.started") this.#awaitingModel.add(node);
    if (entry.type === "model.finished") this.#awaitingModel.delete(node);
    // A notice during a model's call says why it is slow, which is of no use afterwards.
    const passes = UNDER_WAY.includes(entry.type) || entry.type === "notice" && this.#awaitingModel.has(node);
    const rows = this.#transcript.rowsFor(entry, view, terminalWidth()).filter(() => !passes);
    this.#settled = this.#settled.concat(rows);
    this.hasTranscript ||= rows.length > 0;
    // A model's last words stay in view while they are audited.
    const isAnswer = entry.type === "model.finished" && isTurn(entry.key) && !entry.reply?.calls.length;
    if (/^(model|tool)\.(started|finished)$/.test(entry.type) && !isAnswer) this.#tail.clear(node);
    const line = passes && describeEntry(entry, view);
    if (line) this.#tail.note({ ...line, text: line.text.trimStart() }, node);
  }

  /** Outside a prompt node a model plans, audits or heals. That is JSON, and the transcript says what came of it. */
  #stream(output: LiveOutput): void {
    const node = this.#run?.view.nodes.get(output.node ?? "")?.node;
    const isModel = output.source === "text" || output.source === "thinking";
    if (!isModel || node && !isToolNode(node)) this.#tail.push(output);
  }
}
