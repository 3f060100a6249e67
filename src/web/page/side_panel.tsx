/** What needs an answer, then the chosen node or else the run as a whole. */
import type { ReactNode } from "react";
import type { Approval } from "../../protocol/approval.ts";
import { cardsOf, type RunView } from "../../protocol/run_view.ts";
import type { Feed } from "./feed.ts";
import { Grant } from "./grant.tsx";
import { Inspector } from "./inspector.tsx";
import { PermissionCard } from "./permission_card.tsx";

interface Props {
  view: RunView;
  feed: Feed;
  selected?: string;
  onSelect(node: string): void;
}

export function SidePanel({ view, feed, selected, onSelect }: Props): ReactNode {
  const approvals = cardsOf(view);
  const shown = view.nodes.get(selected ?? "");
  const nodeOf = ({ node = "" }: Approval): string | undefined => view.nodes.has(node) ? node : undefined;
  const cardsAt = (node?: string): ReactNode =>
    approvals.filter((approval) => nodeOf(approval) === node)
      .map((approval) => <PermissionCard key={approval.id} approval={approval} view={view} />);
  const waiting = new Set(approvals.flatMap((approval) => nodeOf(approval) ?? []).filter((node) => node !== selected));

  return (
    <>
      {cardsAt(undefined)}
      {[...waiting].map((node) => (
        <button key={node} type="button" className="call-out" onClick={() => onSelect(node)}>
          {node} waits for your answer
        </button>
      ))}
      {shown && <Inspector key={selected} shown={shown} view={view} feed={feed}>{cardsAt(selected)}</Inspector>}
      {!shown && view.planned && !approvals.some(({ card }) => card.kind === "plan") && (
        <section className="inspector">
          <h2>What this run may do</h2>
          <Grant view={view} />
        </section>
      )}
      {!shown && view.planned && <p className="quiet">Choose a node to see its details.</p>}
    </>
  );
}
