import type { Suggestion } from "../../src/protocol/chat_line.ts";
import { cellsOf, fit, type Size, span, type TextRow } from "../text/rows.ts";
import type { Editor } from "./editor.ts";
import type { Binding } from "./keys.ts";
import { List } from "./list.ts";
import { Memo } from "./memo.ts";

type MenuItem = Suggestion & { id: string };

/** The ways to finish what is in an editor. */
export class Menu {
  readonly #list = new List<MenuItem>();
  readonly #found = new Memo<MenuItem[]>();
  #closedAt?: string;

  constructor(private readonly editor: Editor, private readonly suggest: (text: string) => Suggestion[]) {}

  /** It opens again when the text changes. */
  close(): void {
    this.#closedAt = this.editor.text;
  }

  draw({ width, height }: Size): TextRow[] {
    const items = this.#items();
    const cells = items.reduce((most, { label }) => Math.max(most, cellsOf(label)), 0) + 2;
    const rowOf = ({ label, about = "" }: MenuItem): TextRow => [...fit([span(label)], cells), span(about, "quiet")];
    return this.#list.draw({ width: width - 1, height }, rowOf).map((row) => [span(" "), ...row]);
  }

  /** None while it is closed. Enter is left to the editor's owner once the text is complete. */
  bindings(): Binding[] {
    const chosen = this.#items().length > 0 ? this.#list.selected : undefined;
    if (!chosen) return [];
    const { text } = this.editor;
    // After a space or a folder, the first item is only the top of a list, and not what the user was typing.
    const isComplete = [text, `${text}/`].includes(chosen.text) || /.[ /]$/.test(text) && chosen === this.#items()[0];
    const take = (): void => void (this.editor.text = chosen.text + (chosen.text.endsWith("/") ? "" : " "));
    return [
      { keys: isComplete ? ["tab"] : ["tab", "enter"], label: "complete", run: take },
      ...this.#list.bindings("choose").slice(0, 2).map((move) => ({ ...move, keys: move.keys.slice(0, 1) })),
      { keys: ["esc"], label: "close", run: () => this.close() },
    ];
  }

  #items(): MenuItem[] {
    const { text } = this.editor;
    if (text !== this.#closedAt) this.#closedAt = undefined;
    return this.#found.get([text, this.#closedAt], () => {
      const items = text === this.#closedAt ? [] : this.suggest(text).map((item) => ({ ...item, id: item.text }));
      this.#list.update([]);
      this.#list.update(items, text);
      return items;
    });
  }
}
