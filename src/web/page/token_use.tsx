import type { ReactNode } from "react";
import type { RunView } from "../../protocol/run_view.ts";
import { formatNumber, formatUsd } from "../../base/text.ts";
import type { RunFeed } from "./feed.ts";

/** Where the tokens went, most first. */
export function TokenUse(props: { view: RunView; feed: RunFeed; onSelect(node: string): void }): ReactNode {
  const rows = [
    ...[...props.view.nodes].map(([name, { tokens, costUsd }]) => ({ name, tokens, costUsd, isNode: true })),
    ...[...props.feed.stageUse].map(([stage, use]) => ({ name: `${stage} stage`, ...use, isNode: false })),
  ].filter(({ tokens }) => tokens > 0).sort((a, b) => b.tokens - a.tokens);
  if (!rows[0]) return <p className="quiet">No model has been called.</p>;
  const most = rows[0].tokens;

  return (
    <table className="tokens">
      <thead>
        <tr>
          <th>Used by</th>
          <th colSpan={2}>Tokens</th>
          <th>Cost</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ name, tokens, costUsd, isNode }) => (
          <tr key={name}>
            <td>
              {isNode
                ? <button type="button" className="link" onClick={() => props.onSelect(name)}>{name}</button>
                : name}
            </td>
            <td className="share">
              <div style={{ width: `${100 * tokens / most}%` }} />
            </td>
            <td>{formatNumber(tokens)}</td>
            <td>{formatUsd(costUsd)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
