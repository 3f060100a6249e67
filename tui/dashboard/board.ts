import { cardsOf } from "../../src/protocol/run_view.ts";
import { formatNumber } from "../../src/base/text.ts";
import { stagesOf } from "../run/status.ts";
import { type Size, span, type TextRow } from "../text/rows.ts";
import { wrapAll } from "../text/wrap.ts";
import { Editor } from "../widgets/editor.ts";
import { type Binding, dispatch, type KeyPress, tabBindings } from "../widgets/keys.ts";
import { List } from "../widgets/list.ts";
import { Memo } from "../widgets/memo.ts";
import { beside, inside, panel, tabs } from "../widgets/panel.ts";
import { runBindings } from "./actions.ts";
import type { RunJournal } from "./feed.ts";
import { type Pane, type PaneHost, WIDE } from "./pane.ts";
import { resultRows } from "./result.ts";
import { type BoardRun, runRow, STATES } from "./run_index.ts";

const FILTERS = ["all", ...STATES] as const;

/** Every run, by state. */
export class Board implements Pane {
  readonly title = "Runs";
  typing = false;
  readonly #list = new List<BoardRun>();
  readonly #search = new Editor();
  readonly #found = new Memo<BoardRun[]>();
  readonly #result = new Memo<TextRow[]>();
  #filter = 0;

  constructor(private readonly host: PaneHost) {}

  draw({ width, height }: Size): TextRow[] {
    const searching = this.typing || this.#search.text !== "";
    const search = !searching
      ? []
      : this.typing
      ? this.#search.prompt({ width, height: 1 }, "Words of a task or a folder, or an id", "/")
      : [[span(" / ", "accent", "heading"), span(this.#search.text)]];
    const runs = this.#runs();
    const previewed = width >= WIDE && this.#list.selected;
    const size = { width: previewed ? Math.ceil(width * 0.58) : width, height: height - search.length };
    const rows = runs.length > 0 ? this.#list.draw(inside(size), runRow) : this.#nothing();
    const names = FILTERS.map((name) => `${name} ${formatNumber(this.#inState(name).length)}`);
    const board = panel({ title: tabs(names, this.#filter), note: this.#list.note() }, rows, size);
    const preview = previewed
      ? this.#preview(this.host.runs.feed(previewed.id), { ...size, width: width - size.width })
      : [];
    return [...beside(board, preview), ...search];
  }

  intercept(key: KeyPress): boolean {
    if (!this.typing) return false;
    if (!dispatch(this.bindings(), key) && this.#search.press(key)) this.#rewindList();
    return true;
  }

  bindings(): Binding[] {
    const { host } = this;
    const clear = (): void => {
      this.typing = false;
      this.#search.text = "";
    };
    if (this.typing) {
      const moves = this.#list.bindings("choose").slice(0, 2).map((move) => ({ ...move, keys: move.keys.slice(0, 1) }));
      return [
        { keys: ["enter"], label: "keep these", run: () => this.typing = false },
        ...moves,
        { keys: ["esc"], label: "clear", run: clear },
      ];
    }
    const filter = (index: number): void => {
      this.#filter = index;
      this.#rewindList();
    };
    const view = this.#list.selected && host.runs.feed(this.#list.selected.id).view;
    return [
      ...view
        ? [
          { keys: ["enter"], label: cardsOf(view).length > 0 ? "answer" : "open", run: () => host.open(view.id) },
          ...runBindings(host, view),
          { keys: ["d"], label: "diff", minor: view.files.length === 0, run: () => host.open(view.id, "Diff") },
        ]
        : [],
      ...this.#search.text ? [{ keys: ["esc"], label: "clear the search", run: clear }] : [],
      { keys: ["/"], label: "search", run: () => this.typing = true },
      ...tabBindings("state", this.#filter, FILTERS.length, filter),
      ...this.#list.bindings("choose").map((binding) => ({ ...binding, minor: true })),
    ];
  }

  #inState(filter: typeof FILTERS[number]): BoardRun[] {
    const { all, byState } = this.host.runs;
    return filter === "all" ? all : byState[filter] ?? [];
  }

  #runs(): BoardRun[] {
    const query = this.#search.text.toLowerCase();
    const runs = this.#found.get([this.host.runs.all, this.#filter, query], () => {
      const words = query.split(/\s+/).filter(Boolean);
      return this.#inState(FILTERS[this.#filter]!).filter(({ id, task, folder }) =>
        words.every((word) => id.startsWith(word) || `${task} ${folder}`.toLowerCase().includes(word))
      );
    });
    this.#list.update(runs);
    return runs;
  }

  #rewindList(): void {
    this.#list.update([]);
    this.#runs();
  }

  #nothing(): TextRow[] {
    if (this.host.runs.all.length === 0) {
      return [[], [span("  No runs yet. Press "), span("s", "accent", "heading"), span(" to start one.")]];
    }
    return [[], [span(this.#search.text ? "  No run matches." : `  No run is ${FILTERS[this.#filter]}.`, "quiet")]];
  }

  #preview({ view, graph }: RunJournal, size: Size): TextRow[] {
    const { width, height } = inside(size);
    const graphHeight = Math.min(graph.rows.length + 2, size.height >> 1);
    const plan = graphHeight > 2 ? graph.panel({ ...size, height: graphHeight }) : [];
    const result = this.#result.get(
      [view, view.seq, width],
      () => wrapAll(resultRows(view, width).slice(0, height), width),
    );
    const rows = [...view.status === "done" ? [] : [stagesOf(view), []], ...result];
    return [
      ...plan,
      ...panel({ title: `Run ${view.id}` }, rows, { ...size, height: size.height - plan.length }),
    ];
  }
}
