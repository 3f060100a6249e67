/** What needs an answer, then the chosen node or else the run as a whole. */
import type { ReactNode } from "react";
import type { Approval } from "../../protocol/approval.ts";
import { cardsOf, type RunView } from "../../protocol/run_view.ts";
import type { RunFeed } from "./feed.ts";
import { grantFacts } from "./grant_facts.ts";
import { Inspector } from "./inspector.tsx";
import { Facts } from "./parts.tsx";
import { PermissionCard } from "./permission_card.tsx";

interface SidePanelProps {
  view: RunView;
  feed: RunFeed;
  /** The job whose plan this run only holds. */
  planOf: string | null;
  selected?: string;
  onSelect(node: string): void;
}

export function SidePanel({ view, feed, planOf, selected, onSelect }: SidePanelProps): ReactNode {
  const approvals = cardsOf(view);
  const shown = view.nodes.get(selected ?? "");
  const nodeOf = ({ node = "" }: Approval): string | undefined => view.nodes.has(node) ? node : undefined;
  const cardsAt = (node?: string): ReactNode =>
    approvals.filter((approval) => nodeOf(approval) === node)
      .map((approval) => <PermissionCard key={approval.id} approval={approval} view={view} />);
  const waiting = new Set(approvals.flatMap((approval) => nodeOf(approval) ?? []).filter((node) => node !== selected));

  return (
    <>
      {planOf && view.status === "planned"
        ? <a className="call-out" href="#">This is the plan of the job {planOf}. Approve the job on the home page.</a>
        : cardsAt(undefined)}
      {[...waiting].map((node) => (
        <button key={node} type="button" className="call-out" onClick={() => onSelect(node)}>
          {node} waits for your answer
        </button>
      ))}
      {shown && <Inspector key={selected} shown={shown} view={view} feed={feed}>{cardsAt(selected)}</Inspector>}
      {!shown && view.planned && !approvals.some(({ card }) => card.kind === "plan") && (
        <section className="inspector">
          <h2>What this run may do</h2>
          <Facts facts={grantFacts(view)} />
        </section>
      )}
      {!shown && view.planned && <p className="quiet">Choose a node to see its details.</p>}
    </>
  );
}
