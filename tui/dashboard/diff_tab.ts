/** A run's changed files, with the diff of the chosen one. Those that git ignores come last, folded. */
import { messageOf } from "../../src/base/errors.ts";
import { printable } from "../../src/base/terminal_text.ts";
import { count } from "../../src/base/text.ts";
import { describeChanges, toneOfPatchLine, withoutMovedAway } from "../../src/protocol/describe_entry.ts";
import type { FileChange } from "../../src/protocol/events.ts";
import { ignoredByGit, isFileUndone } from "../../src/service/changed_files.ts";
import { diffRun } from "../../src/service/undo.ts";
import { rowsOf, type Size, span, spread, type TextRow } from "../text/rows.ts";
import { bindIf, type Binding } from "../widgets/keys.ts";
import { List } from "../widgets/list.ts";
import { Memo } from "../widgets/memo.ts";
import { Pager } from "../widgets/pager.ts";
import { beside, inside, panel } from "../widgets/panel.ts";
import { pathsOf, undo } from "./actions.ts";
import type { RunJournal } from "./feed.ts";
import { type PaneHost, type RunTab, WIDE } from "./pane.ts";

/** The row with no file stands for the ignored ones. */
interface FileItem {
  id: string;
  file?: FileChange;
}

const COMPARING = [[span("Comparing…", "quiet")]];
/** The list and the frame's title say what these lines of a patch do. */
const PATCH_HEADER = /^diff --git .*\n|^--- ("?a\/|\/dev\/null).*\n\+\+\+ .*\n(?=@@)|^(new|deleted) file mode .*\n/gm;

export class DiffTab implements RunTab {
  readonly #list = new List<FileItem>();
  readonly #listing = new Memo<void>();
  readonly #items = new Memo<FileItem[]>();
  readonly #shown = new Memo<{ pager: Pager; rows: TextRow[] }>();
  #files?: { kept: FileChange[]; ignored: FileChange[] };
  #error?: string;
  #unfolded = false;
  #chosen = { pager: new Pager(), rows: COMPARING };

  constructor(private readonly host: PaneHost) {}

  draw(feed: RunJournal, size: Size): TextRow[] {
    const { view, entries } = feed;
    const change = entries.findLast(({ type }) => type === "span.closed" || type === "run.stopped")?.seq;
    this.#listing.get([change], () => void this.#listFiles(feed).catch((error) => this.#error = messageOf(error)));
    const items = this.#items.get([this.#files, this.#unfolded], () => this.#itemsNow());
    this.#list.update(items);
    const { selected } = this.#list;
    if (!selected) {
      const nothing = this.#files ? [[span("The run has changed no files.", "quiet")]] : COMPARING;
      return panel({ title: "Diff" }, this.#error ? rowsOf(this.#error, "bad") : nothing, size);
    }
    const wide = size.width >= WIDE;
    const own = wide
      ? { ...size, width: Math.floor(size.width / 3) }
      : { ...size, height: Math.min(items.length + 2, Math.max(3, Math.floor(size.height * 0.4))) };
    const rows = this.#list.draw(inside(own), (item, width) => this.#rowOf(item, feed, width));
    const files = panel({ title: view.undone ? "Files (undone)" : "Files", note: this.#list.note() }, rows, own);

    const { pager, rows: patch } = this.#chosen = this.#shown.get(
      [selected.id, this.#files],
      () => this.#open(view.id, selected),
    );
    const rest = wide ? { ...size, width: size.width - own.width } : { ...size, height: size.height - own.height };
    const diff = pager.panel({ title: selected.file?.path ?? "Ignored by git" }, patch, rest);
    return wide ? beside(files, diff) : [...files, ...diff];
  }

  bindings({ view, entries }: RunJournal): Binding[] {
    const { selected } = this.#list;
    if (!selected) return [];
    const { file } = selected;
    const undone = file !== undefined && isFileUndone(entries, file.path);
    const label = undone ? "redo this file" : "undo this file";
    return [
      ...bindIf(!file, "enter", this.#unfolded ? "fold" : "unfold", () => this.#unfolded = !this.#unfolded),
      ...this.#list.bindings("file", { pages: false }),
      ...bindIf(view.status !== "running" && file, "x", label, (file) => undo(this.host, view, { file, undone })),
      ...this.#chosen.pager.bindings({ arrows: false }),
    ];
  }

  async #listFiles({ view }: RunJournal): Promise<void> {
    const { host } = this;
    // A run lists its files only when it stops.
    const all = view.status === "running"
      ? (await host.inTurn(() => diffRun(host.service, view.id))).files
      : view.files;
    const files = withoutMovedAway(all);
    const ignored = ignoredByGit(view.workspace, files.map(({ path }) => path));
    this.#files = {
      kept: files.filter(({ path }) => !ignored.has(path)),
      ignored: files.filter(({ path }) => ignored.has(path)),
    };
  }

  #itemsNow(): FileItem[] {
    const { kept = [], ignored = [] } = this.#files ?? {};
    const itemOf = (file: FileChange): FileItem => ({ id: file.path, file });
    return [
      ...kept.map(itemOf),
      ...ignored.length > 0 ? [{ id: "" }] : [],
      ...this.#unfolded ? ignored.map(itemOf) : [],
    ];
  }

  #rowOf({ file }: FileItem, { entries }: RunJournal, width: number): TextRow {
    if (!file) {
      const ignored = count(this.#files?.ignored.length ?? 0, "file");
      return [span(`${this.#unfolded ? "▾" : "▸"} ${ignored} that git ignores`, "quiet")];
    }
    const { text, tone } = describeChanges([file])[0]!;
    return isFileUndone(entries, file.path)
      ? spread([span(text, "quiet")], [span("undone")], width)
      : [span(text, tone)];
  }

  #open(run: string, { id, file }: FileItem): { pager: Pager; rows: TextRow[] } {
    if (!file) return { pager: new Pager(), rows: [[span("Undoing the run takes these back too.", "quiet")]] };
    const shown = { pager: new Pager(), rows: COMPARING };
    this.host.inTurn(async () => {
      // The cursor may have moved on while this waited.
      if (this.#list.selected?.id !== id) return;
      shown.rows = patchRows((await diffRun(this.host.service, run, { paths: pathsOf(file) })).patch);
    }).catch((error) => shown.rows = rowsOf(messageOf(error), "bad"));
    return shown;
  }
}

function patchRows(patch: string): TextRow[] {
  const text = printable(patch).replace(PATCH_HEADER, "").trimEnd();
  if (!text) return [[span("There are no lines to show.", "quiet")]];
  return text.split("\n").flatMap((line) =>
    rowsOf(line, line.startsWith("@@") ? "accent" : toneOfPatchLine(line.charAt(0)))
  );
}
