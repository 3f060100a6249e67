/** Asks a run's cards on a plain terminal, one at a time. */
import { messageOf } from "../base/errors.ts";
import type { Answer, Approval } from "../protocol/approval.ts";
import { answerInWords, describeCard } from "../protocol/describe_card.ts";
import type { Line } from "../protocol/describe_entry.ts";
import type { RunView } from "../protocol/run_view.ts";
import { answerApproval } from "../service/runs.ts";
import type { Service } from "../service/service.ts";
import { jsonObject } from "./flags.ts";
import { toned } from "./output.ts";
import { cardLines } from "./report.ts";
import type { Terminal } from "./terminal.ts";

const SPELT_OUT = new Map(Object.entries({ yes: "y", no: "n", s: "n", skip: "n", edit: "e", always: "a" }));

export class PlainCards {
  #asking?: { id: string; controller: AbortController; done: Promise<void> };
  /** Progress waits while a question is on the screen, so that it stays the last thing there. */
  #held: (Line | string)[] = [];
  #inputEnded = false;
  readonly #asked = new Set<string>();

  constructor(
    private readonly terminal: Terminal,
    private readonly service: Service,
    private readonly interrupt: () => void,
  ) {}

  /** Lines that come at once are written at once: for a quick node, a write costs more than the work. */
  print(lines: (Line | string)[]): void {
    if (this.#held.length === 0 && lines.length > 0) setImmediate(() => this.#flush());
    for (const line of lines) this.#held.push(line);
  }

  /** Call it whenever the view has changed. */
  update(view: RunView): void {
    const running = view.status === "running";
    if (this.#asking && !(running && view.approvals.has(this.#asking.id))) this.#asking.controller.abort();
    const approval = [...view.approvals.values()].find(({ id }) => !this.#asked.has(id));
    if (this.#asking || !approval || !running || this.#inputEnded) return;
    this.#asked.add(approval.id);
    this.#flush();
    const controller = new AbortController();
    const done = this.#ask(approval, view, controller.signal).then(() => {
      this.#asking = undefined;
      this.#flush();
      this.update(view);
    });
    this.#asking = { id: approval.id, controller, done };
  }

  async finish(): Promise<void> {
    this.#asking?.controller.abort();
    await this.#asking?.done;
    this.#flush();
  }

  #flush(): void {
    if (!this.#asking) this.terminal.err.lines(this.#held.splice(0));
  }

  async #ask(approval: Approval, view: RunView, signal: AbortSignal): Promise<void> {
    const { terminal } = this;
    const { choices, editable, takesText } = describeCard(approval, view);
    // The first card is expected, and may be answered ahead. A later one must have been seen.
    if (this.#asked.size > 1 || approval.card.kind !== "plan" && approval.card.kind !== "write") {
      await terminal.discardInput();
    }
    terminal.err.lines(cardLines(approval, view));
    const menu = [...choices, ...editable ? [{ key: "e", label: "edit" }] : []].map(({ key, label }) =>
      `[${key}] ${label}`
    );
    while (true) {
      const typed = await terminal.ask(`${menu.join("  ")}${takesText ? "  or type your answer" : ""} > `, signal);
      if (typed === undefined) {
        this.#inputEnded = !signal.aborted;
        return this.#inputEnded ? this.interrupt() : undefined;
      }
      // To a question, "no" is an answer.
      const key = takesText ? typed : SPELT_OUT.get(typed.toLowerCase()) ?? typed.toLowerCase();
      try {
        const answer = key === "e" && editable
          ? await this.#edit(signal)
          : choices.find((choice) => choice.key === key)?.answer ?? (takesText && typed && answerInWords(typed));
        if (answer) return await answerApproval(this.service, view.id, approval.id, answer);
      } catch (error) {
        terminal.err.line(toned("bad", messageOf(error)));
      }
    }
  }

  async #edit(signal: AbortSignal): Promise<Answer | undefined> {
    const typed = await this.terminal.ask("The arguments to change, as JSON (or nothing, to go back): ", signal);
    return typed ? { decision: "approve", args: jsonObject(typed) } : undefined;
  }
}
