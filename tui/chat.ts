/** The prompt of a chat. Each task then gets the live view. */
import { describeCost, STATUS_LOOKS } from "../src/protocol/describe_entry.ts";
import { type RunView, titleOf } from "../src/protocol/run_view.ts";
import { taskHistory } from "../src/service/chat.ts";
import type { Service } from "../src/service/service.ts";
import { showDuring } from "./mount.tsx";
import { print, terminalWidth } from "./print.ts";
import { answerRows } from "./run/answer.ts";
import type { Screen, Stopper } from "./screen.ts";
import { type Row, rowsOf, type Size, span } from "./text/rows.ts";
import { wrapAll } from "./text/wrap.ts";
import { Editor } from "./widgets/editor.ts";
import { type Binding, dispatch, type Key, keyBar } from "./widgets/keys.ts";
import { promptRows } from "./widgets/prompt.ts";

const MAX_PROMPT_ROWS = 12;
const ECHOED_ROWS = 20;
const RECAPPED_RUNS = 3;

export class ChatPrompt implements Screen {
  readonly draft = new Editor();
  readonly #history: string[];
  /** The history as it is being browsed and edited, with the new task last. */
  #drafts: string[] = [];
  #at = 0;
  #finish: (task?: string) => void = () => {};
  #finished = false;

  constructor(service: Service, private readonly stop: Stopper, private readonly coloured: boolean) {
    this.#history = taskHistory(service);
    stop.signal.addEventListener("abort", () => this.#finish());
  }

  /** Prints how an earlier conversation ended. */
  recap(runs: RunView[]): void {
    const width = terminalWidth();
    for (const view of runs.slice(-RECAPPED_RUNS)) {
      const { mark } = STATUS_LOOKS[view.status];
      const outcome = [span(`${mark} ${view.status} · ${describeCost(view)} · run ${view.id}`, "quiet")];
      const rows = [...echoOf(titleOf(view), width), ...wrapAll(answerRows(view, width), width), outcome];
      print(Deno.stderr, rows, this.coloured);
    }
  }

  /** Gives nothing when the user leaves. */
  async read(): Promise<string | undefined> {
    const { promise, resolve } = Promise.withResolvers<string | undefined>();
    this.#finished = false;
    this.#finish = (task) => (this.#finished = true, resolve(task));
    this.#drafts = [...this.#history.filter((task, index, all) => task !== all[index + 1]), ""];
    this.#at = this.#drafts.length - 1;

    const task = await showDuring(this, { coloured: this.coloured }, promise, this.stop.interrupt);
    if (task === undefined) return undefined;
    this.#history.push(task);
    print(Deno.stderr, echoOf(task, terminalWidth()), this.coloured);
    return task;
  }

  draw({ width, height }: Size): Row[] {
    const size = { width, height: Math.max(1, Math.min(MAX_PROMPT_ROWS, height - 3)) };
    const rule = [span("─".repeat(width), "quiet")];
    const prompt = promptRows(this.draft, size, "What shall I do? (/new forgets the earlier tasks)");
    return [rule, ...prompt, rule, keyBar(this.#bindings(), width)];
  }

  press(key: Key): void {
    if (key.name === "ctrl-c") return this.stop.interrupt();
    // What is typed right after a task is kept for the next.
    if (this.#finished) return void this.draft.press(key);
    const leaves = key.name === "ctrl-d" && !this.draft.text;
    if (leaves || !this.draft.press(key)) dispatch(this.#bindings(), key);
  }

  #bindings(): Binding[] {
    return [
      { keys: ["enter"], label: "send", run: () => this.#send() },
      { keys: ["ctrl-j"], label: "new line", run: () => this.draft.press({ name: "ctrl-j" }) },
      { keys: ["up"], label: "history", run: () => this.#browse(-1) },
      { keys: ["down"], label: "history", run: () => this.#browse(1) },
      this.draft.text
        ? { keys: ["esc"], label: "clear", run: () => this.draft.text = "" }
        : { keys: ["ctrl-d"], label: "leave", run: () => this.#finish() },
    ];
  }

  #send(): void {
    const task = this.draft.text.trim();
    this.draft.text = "";
    if (task) this.#finish(task);
  }

  #browse(by: number): void {
    const text = this.#drafts[this.#at + by];
    if (text === undefined) return;
    this.#drafts[this.#at] = this.draft.text;
    this.#at += by;
    this.draft.text = text;
  }
}

function echoOf(task: string, width: number): Row[] {
  const lines = rowsOf(task, "heading");
  const rows = wrapAll(lines.slice(0, ECHOED_ROWS + 1), width - 2);
  const shown = rows.length > ECHOED_ROWS ? [...rows.slice(0, ECHOED_ROWS), [span("…", "quiet")]] : rows;
  return [[], ...shown.map((row, index) => [span(index === 0 ? "› " : "  ", "accent", "heading"), ...row]), []];
}
