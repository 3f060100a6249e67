import { messageOf } from "../../src/base/errors.ts";
import type { Answer, Approval } from "../../src/protocol/approval.ts";
import { answerInWords, type CardText, describeCard } from "../../src/protocol/describe_card.ts";
import { toneOfPatchLine } from "../../src/protocol/describe_entry.ts";
import { cardsOf, type RunView } from "../../src/protocol/run_view.ts";
import { cellsOf, rowsOf, type Size, span, type TextRow } from "../text/rows.ts";
import { wrapAll } from "../text/wrap.ts";
import { type Dialog, Form } from "../widgets/dialog.ts";
import type { Binding, KeyPress } from "../widgets/keys.ts";
import { Pager } from "../widgets/pager.ts";
import { inside, panel } from "../widgets/panel.ts";
import { changesOf, fieldsOf } from "./arguments.ts";

/**
 * A card takes no answer until it has been on screen for longer than a person needs to notice it, and the keyboard has
 * been still for longer than a held key needs to repeat. These are ticks and not times, so that keys which queued up
 * while the process was busy are always read first.
 */
const NOTICE_TICKS = 3;
const STILL_TICKS = 7;

interface Shown extends CardText {
  run: string;
  approval: Approval;
  rows: TextRow[];
  pager: Pager;
  error?: string;
  answered?: boolean;
}

interface CardHost {
  answer(run: string, approval: string, answer: Answer): Promise<void>;
  ask(dialog: Dialog): void;
}

/** Shows one card at a time, and takes its answer. A key answers only the card that was last drawn. */
export class Cards {
  #shown?: Shown;
  #ticksToWait = 0;

  constructor(private readonly host: CardHost) {}

  tick(): void {
    this.#ticksToWait = Math.max(0, this.#ticksToWait - 1);
  }

  /** Call it for a key that was meant for something else. */
  hold(): void {
    this.#ticksToWait = STILL_TICKS;
  }

  /** Returns whether the key was typed too early for the card, and is to be dropped. */
  swallows(key: KeyPress, view: RunView): boolean {
    const early = cardsOf(view).length > 0 && !this.#ready(view) && /^([yneda\d]|paste)$/.test(key.name);
    if (early) this.hold();
    return early;
  }

  /** As many rows as the run's first card needs, up to the height. */
  draw(view: RunView, size: Size): TextRow[] {
    const open = cardsOf(view);
    const shown = this.#current(view) ?? (open[0] && this.#show(open[0], view));
    if (!shown) return [];
    const { width } = inside(size);
    // The question is never cut short.
    const fits = cellsOf(shown.title) <= width - 2;
    const lines = [...fits ? [] : rowsOf(shown.title, "heading"), ...shown.rows];
    const error = shown.error ? wrapAll(rowsOf(shown.error, "bad"), width).slice(0, 3) : [];
    const rows = [...shown.pager.draw(lines, { width, height: Math.max(1, size.height - 2 - error.length) }), ...error];
    const title = [span(fits ? shown.title : "Approval", "warning", "heading")];
    const others = open.length > 1 ? [span(` ${open.length - 1} more after this`, "quiet")] : [];

    const note = shown.pager.note();
    return panel({ title: [...title, ...others], note, border: "warning" }, rows, { ...size, height: rows.length + 2 });
  }

  bindings(view: RunView, { arrows = true } = {}): Binding[] {
    const shown = this.#current(view);
    if (!shown) return [];
    const choices = shown.choices.map(({ key, label, answer }): Binding => ({
      keys: [key],
      label: isNumbered(key) ? "choose" : label,
      run: () => void this.#answer(shown, answer).catch((error) => shown.error = messageOf(error)),
    }));
    const edit = shown.editable ? [{ keys: ["e"], label: "edit", run: () => this.#edit(shown) }] : [];
    const write = shown.takesText ? [{ keys: ["a"], label: "type an answer", run: () => this.#write(shown) }] : [];
    return [...this.#ready(view) ? [...write, ...choices, ...edit] : [], ...shown.pager.bindings({ arrows })];
  }

  #ready(view: RunView): boolean {
    const shown = this.#current(view);
    return shown !== undefined && !shown.answered && this.#ticksToWait === 0;
  }

  #current(view: RunView): Shown | undefined {
    const shown = this.#shown;
    return shown?.run === view.id && cardsOf(view).some(({ id }) => id === shown.approval.id) ? shown : undefined;
  }

  #show(approval: Approval, view: RunView): Shown {
    const text = describeCard(approval, view);
    this.#ticksToWait = Math.max(this.#ticksToWait, NOTICE_TICKS);
    // The key bar has no room for a question's options.
    const options = text.choices.filter(({ key }) => isNumbered(key))
      .map(({ key, label }) => [{ ...span(`  ${key}  `, "accent", "heading"), isLabel: true }, span(label)]);
    const rows = [...cardRows(text.lines), ...options];
    return this.#shown = { ...text, run: view.id, approval, rows, pager: new Pager() };
  }

  async #answer(shown: Shown, answer: Answer): Promise<void> {
    this.hold();
    shown.answered = true;
    try {
      await this.host.answer(shown.run, shown.approval.id, answer);
    } catch (error) {
      shown.answered = false;
      throw error;
    }
  }

  #write(shown: Shown): void {
    this.host.ask(
      new Form({
        title: shown.title,
        details: shown.rows,
        fields: { answer: "" },
        action: "send",
        submit: ({ answer = "" }) => this.#answer(shown, answerInWords(answer)),
      }),
    );
  }

  #edit(shown: Shown): void {
    const { card } = shown.approval;
    if (!("args" in card)) return;
    this.host.ask(
      new Form({
        title: `Edit the call of ${card.tool}`,
        fields: fieldsOf(card.args),
        action: "approve with these",
        submit: (changed) => this.#answer(shown, { decision: "approve", args: changesOf(card.args, changed) }),
      }),
    );
  }
}

function isNumbered(key: string): boolean {
  return /^\d+$/.test(key);
}

/** Picks out the lines that the card itself begins. What a plan or a call holds is indented. */
export function cardRows(lines: string[]): TextRow[] {
  return lines.flatMap(styled);
}

function styled(line: string): TextRow[] {
  const sign = /^ +│([-+]) /.exec(line)?.[1];
  if (sign) return rowsOf(line, toneOfPatchLine(sign));
  const [, label, rest = ""] = /^(\d+\. \S+|[A-Z][a-z]+(?:[ -][a-z]+){0,2}:)(.{0,2000})$/.exec(line) ?? [];
  if (!label) return rowsOf(line);
  const [before = "", risk] = rest.split(/( HIGH RISK)$/);
  return [[span(label, "heading"), span(before), ...risk ? [span(risk, "bad", "heading")] : []]];
}
