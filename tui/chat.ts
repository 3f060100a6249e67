/** The prompt of a chat. Each task then gets the live view. */
import type { Suggestion } from "../src/protocol/chat_line.ts";
import { describeCost, STATUS_LOOKS } from "../src/protocol/describe_entry.ts";
import { type RunView, titleOf } from "../src/protocol/run_view.ts";
import { taskHistory } from "../src/service/chat.ts";
import type { Service } from "../src/service/service.ts";
import { print, showDuring, terminalWidth } from "./mount.tsx";
import { answerRows } from "./run/answer.ts";
import type { Screen, Stopper } from "./screen.ts";
import { rowsOf, type Size, span, type TextRow } from "./text/rows.ts";
import { wrapAll } from "./text/wrap.ts";
import { Editor } from "./widgets/editor.ts";
import { type Binding, dispatch, keyBar, type KeyPress } from "./widgets/keys.ts";
import { Menu } from "./widgets/menu.ts";

const MAX_PROMPT_ROWS = 12;
const MAX_MENU_ROWS = 10;
const ECHOED_ROWS = 20;
const RECAPPED_RUNS = 3;

export class ChatPrompt implements Screen {
  readonly draft = new Editor();
  readonly #menu: Menu;
  readonly #history: string[];
  /** The history as it is being browsed and edited, with the new task last. */
  #drafts: string[] = [];
  #at = 0;
  #finish: (task?: string) => void = () => {};
  #finished = false;

  constructor(service: Service, private readonly stop: Stopper, suggest: (text: string) => Suggestion[]) {
    this.#menu = new Menu(this.draft, suggest);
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
      print(Deno.stderr, rows);
    }
  }

  /** Gives nothing when the user leaves. */
  async read(): Promise<string | undefined> {
    const { promise, resolve } = Promise.withResolvers<string | undefined>();
    this.#finished = false;
    this.#finish = (task) => (this.#finished = true, resolve(task));
    this.#drafts = [...this.#history.filter((task, index, all) => task !== all[index + 1]), ""];
    this.#at = this.#drafts.length - 1;

    const task = await showDuring(this, promise, this.stop.interrupt);
    if (task === undefined) return undefined;
    this.#history.push(task);
    print(Deno.stderr, echoOf(task, terminalWidth()));
    return task;
  }

  draw({ width, height }: Size): TextRow[] {
    const size = { width, height: Math.max(1, Math.min(MAX_PROMPT_ROWS, height - 3)) };
    const rule = [span("─".repeat(width), "quiet")];
    const prompt = this.draft.prompt(size, "What shall I do? (/ for commands, @ to attach a file)");
    const menu = this.#menu.draw({ width, height: Math.max(0, Math.min(MAX_MENU_ROWS, height - prompt.length - 3)) });
    return [rule, ...prompt, rule, ...menu, keyBar(this.#bindings(), width)];
  }

  press(key: KeyPress): void {
    if (key.name === "ctrl-c") return this.stop.interrupt();
    // What is typed right after a task is kept for the next.
    if (this.#finished) return void this.draft.press(key);
    if (dispatch(this.#menu.bindings(), key)) return;
    const leaves = key.name === "ctrl-d" && !this.draft.text;
    if (leaves || !this.draft.press(key)) dispatch(this.#bindings(), key);
  }

  #bindings(): Binding[] {
    const menu = this.#menu.bindings();
    const own: Binding[] = [
      { keys: ["enter"], label: "send", run: () => this.#send() },
      { keys: ["ctrl-j"], label: "new line", run: () => this.draft.press({ name: "ctrl-j" }) },
      { keys: ["up"], label: "history", run: () => this.#browse(-1) },
      { keys: ["down"], label: "history", run: () => this.#browse(1) },
      this.draft.text
        ? { keys: ["esc"], label: "clear", run: () => this.draft.text = "" }
        : { keys: ["ctrl-d"], label: "leave", run: () => this.#finish() },
    ];
    return [...menu, ...own.filter(({ keys }) => !menu.some((taken) => taken.keys.includes(keys[0]!)))];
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
    this.#menu.close();
  }
}

function echoOf(task: string, width: number): TextRow[] {
  const lines = rowsOf(task, "heading");
  const rows = wrapAll(lines.slice(0, ECHOED_ROWS + 1), width - 2);
  const shown = rows.length > ECHOED_ROWS ? [...rows.slice(0, ECHOED_ROWS), [span("…", "quiet")]] : rows;
  return [[], ...shown.map((row, index) => [span(index === 0 ? "› " : "  ", "accent", "heading"), ...row]), []];
}
