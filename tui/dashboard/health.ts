import { messageOf } from "../../src/base/errors.ts";
import { checkHealth, type Finding, FINDING_LOOKS } from "../../src/service/health.ts";
import { fit, rowsOf, type Size, span, type TextRow } from "../text/rows.ts";
import { wrapAll } from "../text/wrap.ts";
import type { Binding } from "../widgets/keys.ts";
import { Pager } from "../widgets/pager.ts";
import { inside } from "../widgets/panel.ts";
import type { Pane, PaneHost } from "./pane.ts";

const NAME_CELLS = 18;

/** What `doctor` finds. It looks when the pane is first shown, and again on request. */
export class Health implements Pane {
  readonly title = "Health";
  readonly #pager = new Pager();
  #findings?: Finding[];
  #checking = false;

  constructor(private readonly host: PaneHost) {}

  draw(size: Size): TextRow[] {
    if (!this.#findings) this.#check();
    const rows = this.#findings?.flatMap((finding) => findingRows(finding, inside(size).width)) ?? [];
    const title = [span("Health", "heading"), ...this.#checking ? [span(" checking…", "quiet")] : []];
    return this.#pager.panel({ title }, rows, size);
  }

  bindings(): Binding[] {
    return [{ keys: ["r"], label: "check again", run: () => void this.#check() }, ...this.#pager.bindings()];
  }

  async #check(): Promise<void> {
    if (this.#checking) return;
    this.#checking = true;
    this.#findings = await checkHealth(this.host.service)
      .catch((error): Finding[] => [{ name: "doctor", status: "problem", detail: messageOf(error) }]);
    this.#checking = false;
  }
}

function findingRows({ name, status, detail }: Finding, width: number): TextRow[] {
  const { mark, tone } = FINDING_LOOKS[status];
  const head = fit([span(`${mark} `, tone), span(name, status === "note" ? "quiet" : "heading")], NAME_CELLS + 1);
  return wrapAll(rowsOf(detail, status === "ok" ? "plain" : tone), width - NAME_CELLS - 2)
    .map((row, index) => [...index === 0 ? head : fit([], NAME_CELLS + 1), span(" "), ...row]);
}
