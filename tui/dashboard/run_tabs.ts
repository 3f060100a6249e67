/** The tabs of a run's page. */
import { familyOf } from "../../src/service/history.ts";
import type { Placed } from "../run/lanes.ts";
import { rowsOf, type Size, span, type TextRow } from "../text/rows.ts";
import { bindIf } from "../widgets/keys.ts";
import { List } from "../widgets/list.ts";
import { Memo } from "../widgets/memo.ts";
import { Pager } from "../widgets/pager.ts";
import { beside, inside, panel } from "../widgets/panel.ts";
import { rewind } from "./actions.ts";
import { DiffTab } from "./diff_tab.ts";
import type { RunJournal } from "./feed.ts";
import { inspectorRows, logRows } from "./inspector.ts";
import { type PaneHost, type RunTab, WIDE } from "./pane.ts";
import { resultRows } from "./result.ts";
import { type BoardRun, listedOf, runRow } from "./run_index.ts";
import { section } from "./sections.ts";

export function tabsOf(host: PaneHost): Record<string, RunTab> {
  return {
    Approval: {
      draw: ({ view }, size) => host.cards.draw(view, size),
      bindings: ({ view }) => host.cards.bindings(view),
    },
    Graph: graphTab(host),
    Result: textTab("Result", ({ view }, width) => resultRows(view, width)),
    Log: textTab("Log", ({ entries, view }) => logRows(entries, view), new Pager(true)),
    Diff: new DiffTab(host),
    Forks: forksTab(host),
  };
}

function textTab(title: string, textOf: (feed: RunJournal, width: number) => TextRow[], pager = new Pager()): RunTab {
  const text = new Memo<TextRow[]>();
  return {
    draw(feed, size) {
      const rows = text.get([feed.entries.length, size.width], () => textOf(feed, inside(size).width));
      return pager.panel({ title }, rows, size);
    },
    bindings: () => pager.bindings(),
  };
}

/** The cursor follows the work until the user moves it. */
function graphTab(host: PaneHost): RunTab {
  const list = new List<Placed>();
  const pagers = new Memo<Pager>();
  const details = new Memo<TextRow[]>();
  const pager = (): Pager => pagers.get([list.selected?.id], () => new Pager());
  let following = true;

  function inspect(feed: RunJournal, id: string, size: Size): TextRow[] {
    const node = feed.view.nodes.get(id)!;
    const rows = details.get([id, feed.entries.length], () => inspectorRows(feed, node));
    const live = node.status === "running" && host.owned.tailOf(feed.view.id)?.of(id) || [];
    const streamed = section("Output so far", live.slice(-Math.max(1, inside(size).height - 2))).slice(1);
    return pager().panel({ title: id }, streamed.length > 0 ? [...streamed, [], ...rows] : rows, size);
  }

  return {
    draw(feed, size) {
      const { graph, view } = feed;
      list.update(graph.rows, following ? graph.rows[graph.focus]?.id : list.selected?.id);
      if (!list.selected) {
        const why = view.status === "running" ? "There is no plan yet." : "The run stopped before it had a plan.";
        return panel({ title: "Plan" }, [[span(why, "quiet")], ...rowsOf(view.stop?.error ?? "", "bad")], size);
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
        ...bindIf(view.status !== "running" && node, "w", "rewind", (node) => rewind(host, view, node)),
      ];
    },
  };
}

function forksTab(host: PaneHost): RunTab {
  const list = new List<BoardRun>();
  const family = new Memo<BoardRun[]>();
  return {
    draw({ view }, size) {
      const runs = family.get([host.runs.all], () => {
        const members = familyOf(host.service, view);
        const from = (parent: string | undefined, depth: number): BoardRun[] =>
          members.filter((run) => run.parent?.run === parent).flatMap((run) => {
            const task = run.parent ? `${"  ".repeat(depth - 1)}↳ from ${run.parent.node}` : run.task;
            return [{ ...listedOf(run), task, isFork: false }, ...from(run.id, depth + 1)];
          });
        return from(undefined, 0);
      });
      list.update(runs, list.selected?.id ?? view.id);
      const hint = runs.length > 1 ? [] : [[], [span("  No forks. In Graph, choose a node and press w.", "quiet")]];
      return panel({ title: "Forks", note: list.note() }, [...list.draw(inside(size), runRow), ...hint], size);
    },
    bindings: () => [
      { keys: ["enter"], label: "open", run: () => list.selected && host.open(list.selected.id) },
      ...list.bindings("choose"),
    ],
  };
}
