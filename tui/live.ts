/** A run while this process drives it, drawn below the shell's own output. */
import { describeEntry, isKeptWork, sinceLastStart } from "../src/protocol/describe_entry.ts";
import { messageOf } from "../src/protocol/errors.ts";
import type { Entry } from "../src/protocol/events.ts";
import { cardsOf, type RunView } from "../src/protocol/run_view.ts";
import { answerApproval, cancelRun, sendMessage } from "../src/service/control.ts";
import type { Watch } from "../src/service/drive.ts";
import type { Service } from "../src/service/service.ts";
import { Cards } from "./run/cards.ts";
import { Graph } from "./run/graph.ts";
import { headerOf, markOf } from "./run/status.ts";
import { Tail } from "./run/tail.ts";
import type { Screen, Stopper } from "./screen.ts";
import { type Row, type Size, span } from "./text/rows.ts";
import type { Dialog } from "./widgets/dialog.ts";
import { Editor } from "./widgets/editor.ts";
import { type Binding, dispatch, type Key, keyBar, stoppingBar } from "./widgets/keys.ts";
import { inside, panel, titled } from "./widgets/panel.ts";
import { promptRows } from "./widgets/prompt.ts";

/** The header, the graph and the cards say these. */
const SHOWN_ELSEWHERE: Entry["type"][] = [
  "run.started",
  "stage.started",
  "run.stopped",
  "node.started",
  "approval.requested",
];

export class LiveRun implements Screen {
  readonly #startedAt = Date.now();
  readonly #tail = new Tail();
  readonly #cards: Cards;
  readonly #message: Editor;
  #run?: { view: RunView; graph: Graph };
  #dialog?: Dialog;

  /** A chat passes its own editor, so that what is typed and not sent becomes the start of the next task. */
  constructor(private readonly service: Service, private readonly stop: Stopper, private readonly chatDraft?: Editor) {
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
      onOutput: (output) => this.#tail.push(output),
    };
  }

  tick(): void {
    this.#cards.tick();
    // Its card may have been answered from another process.
    if (this.#dialog?.closed || !this.#asking()) this.#dialog = undefined;
  }

  press(key: Key): void {
    const asking = this.#asking();
    if (key.name === "ctrl-c") return this.stop.interrupt();
    if (this.#dialog && !this.#dialog.closed) return this.#dialog.press(key);
    if (asking && !this.#message.text) {
      if (this.#cards.swallows(key, asking) || dispatch(this.#bindings(), key)) return;
    } else if (!dispatch(this.#bindings(), key)) this.#message.press(key);
    this.#cards.hold();
  }

  draw({ width, height }: Size): Row[] {
    if (!this.#run) return [[span(" "), markOf("running"), span(" Starting", "quiet")]];
    const { view, graph } = this.#run;
    const dialog = this.#dialog?.closed ? undefined : this.#dialog;
    const asking = this.#asking();
    const header = headerOf(view, width, this.#startedAt);
    const prompt = asking && !this.#message.text
      ? []
      : promptRows(this.#message, { width, height: 3 }, "Type to steer the run");

    const room = { width, height: height - header.length - prompt.length - 1 };
    const body = asking ? this.#question(view, graph, dialog, room) : this.#work(view, graph, room);
    const interrupt = { keys: ["ctrl-c"], label: "interrupt", run: this.stop.interrupt };
    const bar = this.stop.signal.aborted
      ? stoppingBar()
      : keyBar(dialog?.bindings() ?? this.#bindings(), width, [interrupt]);
    return [...header, ...body, ...prompt, bar];
  }

  /** The card gets all the room that it needs, and the graph what is left. */
  #question(view: RunView, graph: Graph, dialog: Dialog | undefined, room: Size): Row[] {
    const question = dialog?.draw(room) ?? this.#cards.draw(view, room);
    const height = Math.min(graph.rows.length + 2, room.height - question.length);
    return [...graph.rows.length > 1 && height > 2 ? graph.panel({ ...room, height }) : [], ...question];
  }

  /** The output grows only as it fills, so that a short run does not push what came before it off the screen. */
  #work(view: RunView, graph: Graph, { width, height }: Size): Row[] {
    const graphHeight = Math.min(graph.rows.length + 2, Math.ceil(height * 0.6));
    const plan = graphHeight > 2 ? graph.panel({ width, height: graphHeight }) : [];
    const most = { width, height: Math.min(height - plan.length, Math.ceil(height * 0.6)) };
    const rows = this.#tail.draw(inside(most), view.nodes.size > 1);
    return [...plan, ...panel({ title: titled("Output") }, rows, { width, height: rows.length + 2 })];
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
    this.#message.text = "";
    if (text) this.#try(sendMessage(this.service, id, text));
  }

  #try(command: Promise<unknown>): void {
    command.catch((error) => this.#tail.note({ tone: "bad", text: messageOf(error) }));
  }

  #note(entry: Entry, view: RunView): void {
    if (isKeptWork(entry, view)) return;
    const node = "node" in entry ? entry.node : undefined;
    const streamed = (entry.type === "tool.finished" || entry.type === "model.finished") && this.#tail.end(node);
    if (SHOWN_ELSEWHERE.includes(entry.type) || streamed && "outcome" in entry && entry.outcome === "done") return;
    const line = describeEntry(entry, view);
    if (line) this.#tail.note({ ...line, text: line.text.trimStart() }, node);
  }
}
