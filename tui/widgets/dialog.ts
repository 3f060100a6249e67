/** Questions that take the keyboard until they are settled. */
import { messageOf } from "../../src/protocol/errors.ts";
import { indent, type Row, rowsOf, type Size, span } from "../text/rows.ts";
import { wrapAll } from "../text/wrap.ts";
import { Editor } from "./editor.ts";
import { type Binding, dispatch, type Key } from "./keys.ts";
import { Pager } from "./pager.ts";
import { inside, panel, titled } from "./panel.ts";

export interface Dialog {
  readonly closed: boolean;
  /** As many rows as it needs, up to the height. */
  draw(size: Size): Row[];
  bindings(): Binding[];
  press(key: Key): void;
}

interface Question {
  title: string;
  details: Row[];
  action: string;
  key?: string;
  confirm(): void;
  refuse?(): void;
}

export class Confirmation implements Dialog {
  closed = false;
  readonly #pager = new Pager();

  constructor(private readonly question: Question) {}

  draw(size: Size): Row[] {
    const rows = this.#pager.draw(this.question.details, inside(size));
    const frame = { title: titled(this.question.title), note: this.#pager.note(), border: "warning" } as const;
    return panel(frame, rows, { ...size, height: rows.length + 2 });
  }

  bindings(): Binding[] {
    const { action, key = "y", confirm, refuse } = this.question;
    const close = (): void => void (this.closed = true);
    return [
      { keys: [key], label: action, run: () => (close(), confirm()) },
      { keys: ["n", "esc", "q"], label: "go back", run: () => (close(), refuse?.()) },
      ...this.#pager.bindings(),
    ];
  }

  press(key: Key): void {
    dispatch(this.bindings(), key);
  }
}

interface FormOptions {
  title: string;
  details?: Row[];
  /** Names, with the text that each field begins with. */
  fields: Record<string, string>;
  action: string;
  /** Gets only the fields that were changed. If it throws, the form stays, with the reason and all that was typed. */
  submit(changed: Record<string, string>): Promise<void>;
}

export class Form implements Dialog {
  closed = false;
  readonly #fields: [name: string, editor: Editor][];
  #focus = 0;
  #error?: string;
  #busy = false;

  constructor(private readonly options: FormOptions) {
    this.#fields = Object.entries(options.fields).map(([name, text]) => [name, new Editor(text)]);
  }

  draw(size: Size): Row[] {
    const { width, height } = inside(size);
    const above = wrapAll(this.options.details ?? [], width);
    const below = this.#error ? wrapAll(rowsOf(this.#error, "bad"), width).slice(0, 4) : [];
    const room = Math.max(2, height - above.length - below.length);
    const fields = this.#fields.map(([name, editor], index) => {
      const focused = index === this.#focus;
      const rows = focused ? Math.max(Math.min(3, room - 1), room - 1 - 3 * (this.#fields.length - 1)) : 2;
      const label = focused ? span(`› ${name}`, "accent", "heading") : span(`  ${name}`, "quiet");
      return [[label], ...indent(editor.draw({ width: width - 2, height: rows }, { focused }))];
    });
    const top = Math.max(0, fields.slice(0, this.#focus + 1).flat().length - room);
    const rows = [...above, ...fields.flat().slice(top, top + room), ...below];
    const frame = { title: titled(this.options.title), border: "accent" } as const;
    return panel(frame, rows, { ...size, height: Math.min(size.height, rows.length + 2) });
  }

  bindings(): Binding[] {
    const { length } = this.#fields;
    const step = (by: number) => (): void => void (this.#focus = (this.#focus + by + length) % length);
    return [
      { keys: ["enter"], label: this.options.action, run: () => void this.#submit() },
      { keys: ["tab"], label: "next field", minor: length < 2, run: step(1) },
      { keys: ["shift-tab"], label: "previous field", minor: true, run: step(-1) },
      { keys: ["ctrl-j"], label: "new line", run: () => this.#type({ name: "ctrl-j" }) },
      { keys: ["esc"], label: "go back", run: () => this.closed = true },
    ];
  }

  press(key: Key): void {
    if (!this.#busy && !dispatch(this.bindings(), key)) this.#type(key);
  }

  #type(key: Key): void {
    this.#fields[this.#focus]?.[1].press(key);
  }

  async #submit(): Promise<void> {
    const texts = this.#fields.map(([name, { text }]) => [name, text] as const);
    this.#busy = true;
    try {
      await this.options.submit(Object.fromEntries(texts.filter(([name, text]) => text !== this.options.fields[name])));
      this.closed = true;
    } catch (error) {
      this.#error = messageOf(error);
    } finally {
      this.#busy = false;
    }
  }
}
