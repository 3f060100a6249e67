import type { ReactNode } from "react";
import { printable, visible } from "../../base/terminal_text.ts";
import { count, formatDuration, formatUsd } from "../../base/text.ts";
import { describeCall, describeCheck } from "../../protocol/describe_card.ts";
import { isToolNode } from "../../protocol/plan.ts";
import type { NodeView, RunView } from "../../protocol/run_view.ts";
import type { RunFeed } from "./feed.ts";
import { Facts, Hanging, Lines, Problem, Status, Time } from "./parts.tsx";
import { RewindForm } from "./rewind_form.tsx";

interface InspectorProps {
  shown: NodeView;
  view: RunView;
  feed: RunFeed;
  /** The cards that this node waits on. */
  children: ReactNode;
}

export function Inspector({ shown, view, feed, children }: InspectorProps): ReactNode {
  const { node, status, output, error, untrusted } = shown;
  const activity = feed.activity.filter((line) => line.node === node.id)
    .map((line) => ({ ...line, text: line.text.trim().replace(new RegExp(`^${node.id}: +`), "") }));
  const edited = feed.editedArgs.get(node.id);
  const canRewind = view.status !== "running" && view.status !== "planned" && status !== "pending" &&
    view.planned?.plan.nodes.includes(node);
  return (
    <section className="inspector" aria-label={`Node ${node.id}`}>
      <header>
        <h2>{node.id}</h2>
        <Status status={status} />
      </header>
      {children}
      <Problem text={error} />
      <Facts facts={factsOf(shown)} />
      <h3>{isToolNode(node) ? "Planned call" : "Prompt"}</h3>
      {isToolNode(node)
        ? <Hanging lines={describeCall(node).map(visible)} />
        : <pre tabIndex={0} className="long">{visible(node.prompt)}</pre>}
      {edited && isToolNode(node) && (
        <>
          <h3>As it was approved</h3>
          <Hanging lines={describeCall({ tool: node.tool, args: edited }).map(visible)} />
        </>
      )}
      {output && (
        <>
          <h3>Output{untrusted && ", which holds untrusted text"}</h3>
          <pre tabIndex={0} className="long">{printable(output)}</pre>
        </>
      )}
      {canRewind && <RewindForm run={view.id} node={node} approved={edited} />}
      {activity.length > 0 && (
        <details>
          <summary>What happened</summary>
          <Lines lines={activity} />
        </details>
      )}
    </section>
  );
}

function factsOf({ node, model, tokens, costUsd, startedAt, finishedAt }: NodeView): ReactNode[][] {
  return [
    ["After", node.needs.join(", ")],
    ["Tools", !isToolNode(node) && (node.tools ? visible(node.tools.join(", ")) || "none" : "the usual ones")],
    ["Risk", node.risk],
    ...node.checks.map((check) => ["Check", visible(describeCheck(check))]),
    ["Model", model],
    ["Used", tokens > 0 && `${count(tokens, "token")}, ${formatUsd(costUsd)}`],
    ["Started", startedAt !== undefined && <Time key="started" at={startedAt} />],
    ["Took", startedAt !== undefined && finishedAt !== undefined && formatDuration(finishedAt - startedAt)],
  ];
}
