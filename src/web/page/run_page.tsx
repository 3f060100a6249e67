import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { describeCost } from "../../protocol/describe_entry.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { RunSummary } from "../../protocol/run_result.ts";
import { cardsOf, type RunView, titleOf } from "../../protocol/run_view.ts";
import { printable } from "../../protocol/terminal_text.ts";
import { oneLine } from "../../protocol/text.ts";
import { addressOfRun } from "./address.ts";
import { api } from "./api.ts";
import { Drawer } from "./drawer.tsx";
import { Graph } from "./graph.tsx";
import { Problem, Status } from "./parts.tsx";
import { RunControls } from "./run_controls.tsx";
import { SidePanel } from "./side_panel.tsx";
import { useFeed } from "./use_feed.ts";

const TITLE_CHARS = 500;

/** `onChange` is called when the run's line in a list would have changed. */
export function RunPage({ id, onChange }: { id: string; onChange(): void }): ReactNode {
  const { feed, offline } = useFeed(id);
  const { view } = feed;
  const [family, setFamily] = useState<RunSummary[]>([]);
  const [error, setError] = useState<string>();
  const [chosen, setChosen] = useState<string>();
  const side = useRef<HTMLElement>(null);
  const approvals = view ? cardsOf(view) : [];

  // This also gives the reason when a WebSocket is refused, which a browser does not tell.
  useEffect(() => {
    api.run(id).then((run) => setFamily(run.family), (error) => setError(messageOf(error)));
    onChange();
  }, [id, view?.status, view?.undone]);

  useEffect(() => {
    document.title = approvals.length > 0 ? "Waiting for you · agentcore" : "agentcore";
    return () => void (document.title = "agentcore");
  }, [approvals.length]);

  if (!view) {
    return <main className="empty">{error ? <Problem text={error} /> : <p className="quiet">Loading…</p>}</main>;
  }

  function goToDetails({ key, target }: KeyboardEvent): void {
    if (key === "Enter" && (target as Element).matches(".react-flow__node")) side.current?.focus();
  }

  const selected = chosen ?? approvals.find(({ node }) => node)?.node ??
    [...view.nodes.values()].find(({ status }) => status === "failed")?.node.id;
  const title = printable(oneLine(titleOf(view), TITLE_CHARS));
  return (
    <main className="run">
      <header>
        <div className="title">
          <h1 title={title}>{title}</h1>
          <p>
            <span role="status">
              <Status status={view.status} />
            </span>
            <span className="quiet">{factsOf(view)}</span>
            {offline && <span className="warning" role="alert">Connection lost. Trying again…</span>}
          </p>
        </div>
        <RunControls view={view} />
        {family.length > 1 && <ForkTabs family={family} view={view} />}
      </header>
      {/* Before the graph, so that Tab reaches a card without passing every node. */}
      <aside className="side" aria-label="Details" tabIndex={-1} ref={side}>
        <SidePanel view={view} feed={feed} selected={selected} onSelect={setChosen} />
      </aside>
      <div className="graph" onKeyDown={goToDetails}>
        {view.nodes.size > 0
          ? <Graph view={view} editedArgs={feed.editedArgs} selected={selected} onSelect={setChosen} />
          : <p className="empty quiet">{whyNoPlan(view)}</p>}
      </div>
      <Drawer view={view} feed={feed} onSelect={setChosen} />
    </main>
  );
}

function whyNoPlan(view: RunView): string {
  if (cardsOf(view).length > 0) return "Planning waits for your answer.";
  return view.status === "running" ? "Planning…" : "This run has no plan.";
}

function factsOf(view: RunView): string {
  const stage = view.status === "running" && view.stage;
  const done = [...view.nodes.values()].filter(({ status }) => status === "done").length;
  const progress = view.nodes.size > 1 && `${done} of ${view.nodes.size} nodes`;
  return [stage, progress, view.undone && "undone", view.project, describeCost(view), view.id].filter(Boolean).join(
    " · ",
  );
}

function ForkTabs({ family, view }: { family: RunSummary[]; view: RunView }): ReactNode {
  return (
    <nav className="tabs" aria-label="Forks">
      {family.map(({ id, parent, status }, index) => (
        <a key={id} href={addressOfRun(id)} aria-current={id === view.id && "page"}>
          {parent ? `Fork ${index} at ${parent.node}` : "Original"}{" "}
          <Status status={id === view.id ? view.status : status} />
        </a>
      ))}
    </nav>
  );
}
