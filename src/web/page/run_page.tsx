import { Fragment, type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { printable, visible } from "../../base/terminal_text.ts";
import { formatDuration, oneLine } from "../../base/text.ts";
import { describeCost } from "../../protocol/describe_entry.ts";
import type { RunSummary } from "../../protocol/run_result.ts";
import { cardsOf, type RunView, titleOf } from "../../protocol/run_view.ts";
import type { JobOfRun } from "../../service/overview.ts";
import { linkTo } from "./address.ts";
import { api, type Viewer } from "./api.ts";
import { Changes } from "./changes.tsx";
import { Drawer } from "./drawer.tsx";
import { hasEnded, type RunFeed } from "./feed.ts";
import { Graph } from "./graph.tsx";
import { Dotted, Problem, Status, Time, Unchecked } from "./parts.tsx";
import { RunControls } from "./run_controls.tsx";
import { SidePanel } from "./side_panel.tsx";
import { useFeed } from "./use_feed.ts";
import { announceChange, useLoaded } from "./use_loaded.ts";

const TITLE_CHARS = 500;

export function RunPage(
  { id, viewer, showsChanges }: { id: string; viewer: Viewer; showsChanges: boolean },
): ReactNode {
  const { feed, offline } = useFeed(id);
  const { view } = feed;
  const [chosen, setChosen] = useState<string>();
  const side = useRef<HTMLElement>(null);
  const approvals = view ? cardsOf(view) : [];
  const state = [view?.status, view?.undone, approvals.length];
  // This also gives the reason when a WebSocket is refused, which a browser does not tell.
  const { data: { family = [], job } = {}, error } = useLoaded(() => api.run(id), state);
  useEffect(announceChange, state);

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
  const header = (
    <header>
      <div className="title">
        <h1 title={title}>{title}</h1>
        <p>
          <span role="status">
            <Status status={view.status === "running" && approvals.length > 0 ? "waiting" : view.status} />
          </span>
          <Unchecked status={view.status} audit={view.audit} />
          <Dotted items={progressOf(view, feed)} />
          {offline && <span className="warning" role="alert">Connection lost. Trying again…</span>}
        </p>
        <p>
          <Dotted items={originOf(view, job)} />
        </p>
      </div>
      <RunControls view={view} />
      {family.length > 1 && <ForkTabs family={family} view={view} />}
    </header>
  );
  if (showsChanges) {
    return (
      <main className="run-changes">
        {header}
        <Changes view={view} feed={feed} />
      </main>
    );
  }
  return (
    <main className={hasEnded(view) ? "run ended" : "run"}>
      {header}
      {/* Before the graph, so that Tab reaches a card without passing every node. */}
      <aside className="side" aria-label="Details" tabIndex={-1} ref={side}>
        <SidePanel
          view={view}
          feed={feed}
          planOf={job?.is_plan ? job.name : null}
          selected={selected}
          onSelect={setChosen}
        />
      </aside>
      <div className="graph" onKeyDown={goToDetails}>
        {view.nodes.size > 0
          ? <Graph view={view} editedArgs={feed.editedArgs} selected={selected} onSelect={setChosen} />
          : <p className="empty quiet">{whyNoPlan(view)}</p>}
      </div>
      <Drawer view={view} feed={feed} isOwn={view.user === viewer.id} onSelect={setChosen} />
    </main>
  );
}

function whyNoPlan(view: RunView): string {
  if (cardsOf(view).length > 0) return "Planning waits for your answer.";
  return view.status === "running" ? "Planning…" : "This run has no plan.";
}

function progressOf(view: RunView, { stoppedAt }: RunFeed): ReactNode[] {
  const done = [...view.nodes.values()].filter(({ status }) => status === "done").length;
  return [
    view.status === "running" && view.stage,
    view.nodes.size > 1 && `${done} of ${view.nodes.size} nodes`,
    view.undone && "undone",
    describeCost(view),
    <Fragment key="start">
      started <Time at={view.createdAt} />
    </Fragment>,
    view.stop && (
      <>
        {hasEnded(view) ? "ended" : "waits since"} <Time at={stoppedAt} />
      </>
    ),
    hasEnded(view) && `took ${formatDuration(stoppedAt - view.createdAt)}`,
  ];
}

function originOf({ id, user, project, workspace, request: { after } }: RunView, job?: JobOfRun): ReactNode[] {
  return [
    job &&
    (job.name ? <a className="link" href={linkTo({ job: job.id })}>job {printable(job.name)}</a> : "a removed job"),
    `user ${user}`,
    after && <a key="after" className="link" href={linkTo({ run: after })}>follows {after}</a>,
    project && `project ${project}`,
    visible(workspace),
    id,
  ];
}

function ForkTabs({ family, view }: { family: RunSummary[]; view: RunView }): ReactNode {
  return (
    <nav className="tabs" aria-label="Forks">
      {family.map(({ id, parent, status }, index) => (
        <a key={id} href={linkTo({ run: id })} aria-current={id === view.id && "page"}>
          {parent ? `Fork ${index} at ${parent.node}` : "Original"}{" "}
          <Status status={id === view.id ? view.status : status} />
        </a>
      ))}
    </nav>
  );
}
