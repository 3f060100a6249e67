/** The tabs of a run's page. */
import { toneOfPatchLine } from "../../src/protocol/describe_entry.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { printable } from "../../src/protocol/terminal_text.ts";
import { familyOf } from "../../src/service/queries.ts";
import { diffRun } from "../../src/service/undo.ts";
import type { Placed } from "../run/lanes.ts";
import { type Row, rowsOf, type Size, span } from "../text/rows.ts";
import type { Binding } from "../widgets/keys.ts";
import { List } from "../widgets/list.ts";
import { Memo } from "../widgets/memo.ts";
import { Pager } from "../widgets/pager.ts";
import { beside, inside, panel, titled } from "../widgets/panel.ts";
import { rewind } from "./actions.ts";
import type { Feed } from "./feed.ts";
import { inspectorRows, logRows } from "./inspector.ts";
import { type Desk, WIDE } from "./pane.ts";
import { resultRows } from "./result.ts";
import { type Listed, listedOf } from "./run_index.ts";
import { runRow } from "./run_row.ts";
import { section } from "./sections.ts";

export interface Tab {
  draw(feed: Feed, size: Size): Row[];
  bindings(feed: Feed): Binding[];
}

export function tabsOf(desk: Desk): Record<string, Tab> {
  return {
    Graph: graphTab(desk),
    Result: textTab("Result", ({ view }, width) => resultRows(view, width)),
    Log: textTab("Log", ({ entries, view }) => logRows(entries, view), new Pager(true)),
    Diff: diffTab(desk),
    Forks: forksTab(desk),
  };
}

function paged(title: string, rows: Row[], pager: Pager, size: Size): Row[] {
  const shown = pager.draw(rows, inside(size));
  return panel({ title: titled(title), note: pager.note() }, shown, size);
}

function textTab(title: string, textOf: (feed: Feed, width: number) => Row[], pager = new Pager()): Tab {
  const text = new Memo<Row[]>();
  return {
    draw(feed, size) {
      const rows = text.get([feed.entries.length, size.width], () => textOf(feed, inside(size).width));
      return paged(title, rows, pager, size);
    },
    bindings: () => pager.bindings(),
  };
}

/** The cursor follows the work until the user moves it. */
function graphTab(desk: Desk): Tab {
  const list = new List<Placed>();
  const pagers = new Memo<Pager>();
  const details = new Memo<Row[]>();
  const pager = (): Pager => pagers.get([list.selected?.id], () => new Pager());
  let following = true;

  function inspect(feed: Feed, id: string, size: Size): Row[] {
    const node = feed.view.nodes.get(id)!;
    const rows = details.get([id, feed.entries.length], () => inspectorRows(feed, node));
    const live = node.status === "running" && desk.owned.tailOf(feed.view.id)?.of(id) || [];
    const streamed = section("Output so far", live.slice(-Math.max(1, inside(size).height - 2))).slice(1);
    return paged(id, streamed.length > 0 ? [...streamed, [], ...rows] : rows, pager(), size);
  }

  return {
    draw(feed, size) {
      const { graph, view } = feed;
      list.update(graph.rows, following ? graph.rows[graph.focus]?.id : list.selected?.id);
      if (!list.selected) {
        const why = view.status === "running" ? "There is no plan yet." : "The run stopped before it had a plan.";
        return panel({ title: titled("Plan") }, [[span(why, "quiet")], ...rowsOf(view.stop?.error ?? "", "bad")], size);
      }
      const wide = size.width >= WIDE;
      const own = wide
        ? { ...size, width: size.width >> 1 }
        : { ...size, height: Math.min(graph.rows.length + 2, Math.max(3, Math.floor(size.height * 0.4))) };
      const rows = list.draw(inside(own), (row, width) => graph.rowOf(row, width));
      const plan = panel({ title: graph.title(), note: list.note() }, rows, own);
      const rest = wide ? { ...size, width: size.width - own.width } : { ...size, height: size.height - own.height };
      const inspector = inspect(feed, list.selected.id, rest);
      return wide ? beside(plan, inspector) : [...plan, ...inspector];
    },
    bindings({ view }) {
      const node = view.planned?.plan.nodes.find(({ id }) => id === list.selected?.id);
      const moves = list.bindings("node", { pages: false });
      return [
        ...moves.map((move) => ({ ...move, run: () => (following = false, move.run()) })),
        ...pager().bindings({ arrows: false }),
        ...node && view.status !== "running"
          ? [{ keys: ["w"], label: "rewind", run: () => rewind(desk, view, node) }]
          : [],
      ];
    },
  };
}

function diffTab({ service }: Desk): Tab {
  const pager = new Pager();
  const loaded = new Memo<void>();
  let rows: Row[] = [[span("Comparing…", "quiet")]];

  async function load(id: string): Promise<Row[]> {
    const { patch } = await diffRun(service, id);
    if (!patch) return [[span("The run has changed no files.", "quiet")]];
    return printable(patch).trimEnd().split("\n").flatMap((line, index) => [
      ...index > 0 && line.startsWith("diff ") ? [[]] : [],
      ...rowsOf(line, line.startsWith("@@") ? "accent" : toneOfPatchLine(line)),
    ]);
  }

  return {
    draw({ view, entries }, size) {
      const lastChange = entries.findLast(({ type }) => type === "span.closed" || type === "run.stopped");
      loaded.get([lastChange?.seq], () => {
        load(view.id).then((patch) => rows = patch, (error) => rows = rowsOf(messageOf(error), "bad"));
      });
      return paged(view.undone ? "Diff (undone)" : "Diff", rows, pager, size);
    },
    bindings: () => pager.bindings(),
  };
}

function forksTab(desk: Desk): Tab {
  const list = new List<Listed>();
  const family = new Memo<Listed[]>();
  return {
    draw({ view }, size) {
      const runs = family.get([desk.runs.all], () => {
        const members = familyOf(desk.service, view);
        const from = (parent: string | undefined, depth: number): Listed[] =>
          members.filter((run) => run.parent?.run === parent).flatMap((run) => {
            const task = run.parent ? `${"  ".repeat(depth - 1)}↳ from ${run.parent.node}` : run.task;
            return [{ ...listedOf(run), task, isFork: false }, ...from(run.id, depth + 1)];
          });
        return from(undefined, 0);
      });
      list.update(runs, list.selected?.id ?? view.id);
      const hint = runs.length > 1 ? [] : [[], [span("  No forks. In Graph, choose a node and press w.", "quiet")]];
      return panel({ title: titled("Forks"), note: list.note() }, [...list.draw(inside(size), runRow), ...hint], size);
    },
    bindings: () => [
      { keys: ["enter"], label: "open", run: () => list.selected && desk.open(list.selected.id) },
      ...list.bindings("choose"),
    ],
  };
}
