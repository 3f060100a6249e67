import { messageOf } from "../../src/protocol/errors.ts";
import { checkHealth, type Finding, FINDING_LOOKS } from "../../src/service/health.ts";
import { fit, type Row, rowsOf, type Size, span } from "../text/rows.ts";
import { wrapAll } from "../text/wrap.ts";
import type { Binding } from "../widgets/keys.ts";
import { Pager } from "../widgets/pager.ts";
import { inside, panel, titled } from "../widgets/panel.ts";
import type { Desk, Pane } from "./pane.ts";

const NAME_CELLS = 18;

/** What `doctor` finds. It looks when the pane is first shown, and again on request. */
export class Health implements Pane {
  readonly title = "Health";
  readonly #pager = new Pager();
  #findings?: Finding[];
  #checking = false;

  constructor(private readonly desk: Desk) {}

  draw(size: Size): Row[] {
    if (!this.#findings) this.#check();
    const room = inside(size);
    const rows = this.#pager.draw(this.#findings?.flatMap((finding) => findingRows(finding, room.width)) ?? [], room);
    const title = [...titled("Health"), ...this.#checking ? [span(" checking…", "quiet")] : []];
    return panel({ title, note: this.#pager.note() }, rows, size);
  }

  bindings(): Binding[] {
    return [{ keys: ["r"], label: "check again", run: () => void this.#check() }, ...this.#pager.bindings()];
  }

  async #check(): Promise<void> {
    if (this.#checking) return;
    this.#checking = true;
    this.#findings = await checkHealth(this.desk.service)
      .catch((error): Finding[] => [{ name: "doctor", status: "problem", detail: messageOf(error) }]);
    this.#checking = false;
  }
}

function findingRows({ name, status, detail }: Finding, width: number): Row[] {
  const { mark, tone } = FINDING_LOOKS[status];
  const head = fit([span(`${mark} `, tone), span(name, status === "note" ? "quiet" : "heading")], NAME_CELLS + 1);
  return wrapAll(rowsOf(detail, status === "ok" ? "plain" : tone), width - NAME_CELLS - 2)
    .map((row, index) => [...index === 0 ? head : fit([], NAME_CELLS + 1), span(" "), ...row]);
}
