/** Questions that take the keyboard until they are settled. */
import { messageOf } from "../../src/base/errors.ts";
import { indent, rowsOf, type Size, span, type TextRow } from "../text/rows.ts";
import { wrapAll } from "../text/wrap.ts";
import { Editor } from "./editor.ts";
import { type Binding, dispatch, type KeyPress } from "./keys.ts";
import { Pager } from "./pager.ts";
import { inside, panel, type PanelFrame } from "./panel.ts";

const LEAST_FIELD_ROWS = 4;

export interface Dialog {
  readonly closed: boolean;
  /** As many rows as it needs, up to the height. */
  draw(size: Size): TextRow[];
  bindings(): Binding[];
  press(key: KeyPress): void;
}

interface ConfirmationOptions {
  title: string;
  details: TextRow[];
  action: string;
  key?: string;
  confirm(): void;
  refuse?(): void;
}

/** A text that scrolls. Each of the `choices` closes it. */
export class TextDialog implements Dialog {
  closed = false;
  readonly #pager = new Pager();

  constructor(
    private readonly frame: PanelFrame,
    private readonly text: TextRow[],
    private readonly choices: Binding[],
  ) {}

  draw(size: Size): TextRow[] {
    return this.#pager.panel(this.frame, this.text, size, { shrinks: true });
  }

  bindings(): Binding[] {
    const closing = this.choices.map((choice) => ({ ...choice, run: () => (this.closed = true, choice.run()) }));
    return [...closing, ...this.#pager.bindings()];
  }

  press(key: KeyPress): void {
    dispatch(this.bindings(), key);
  }
}

export function confirmation({ title, details, action, key = "y", confirm, refuse }: ConfirmationOptions): Dialog {
  return new TextDialog({ title, border: "warning" }, details, [
    { keys: [key], label: action, run: confirm },
    { keys: ["n", "esc", "q"], label: "go back", run: () => refuse?.() },
  ]);
}

interface FormOptions {
  title: string;
  details?: TextRow[];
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

  draw(size: Size): TextRow[] {
    const { width, height } = inside(size);
    // However long the details are, the field must stay in view.
    const above = wrapAll(this.options.details ?? [], width).slice(0, Math.max(0, height - LEAST_FIELD_ROWS));
    const below = this.#error ? wrapAll(rowsOf(this.#error, "bad"), width).slice(0, 4) : [];
    const available = Math.max(2, height - above.length - below.length);
    const fields = this.#fields.map(([name, editor], index) => {
      const focused = index === this.#focus;
      const rows = focused ? Math.max(Math.min(3, available - 1), available - 1 - 3 * (this.#fields.length - 1)) : 2;
      const label = focused ? span(`› ${name}`, "accent", "heading") : span(`  ${name}`, "quiet");
      return [[label], ...indent(editor.draw({ width: width - 2, height: rows }, { focused }))];
    });
    const top = Math.max(0, fields.slice(0, this.#focus + 1).flat().length - available);
    const rows = [...above, ...fields.flat().slice(top, top + available), ...below];
    const frame = { title: this.options.title, border: "accent" } as const;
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

  press(key: KeyPress): void {
    if (!this.#busy && !dispatch(this.bindings(), key)) this.#type(key);
  }

  #type(key: KeyPress): void {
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
    }
    this.#busy = false;
  }
}
