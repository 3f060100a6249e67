/** The tabs under the graph. Until one is chosen, they follow the run. */
import { Fragment, type KeyboardEvent, type ReactNode, useState } from "react";
import { printable } from "../../base/terminal_text.ts";
import { count } from "../../base/text.ts";
import type { LiveOutput } from "../../protocol/events.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { hasEnded, type RunFeed } from "./feed.ts";
import { Outcome } from "./outcome.tsx";
import { Following, Lines } from "./parts.tsx";
import { TokenUse } from "./token_use.tsx";

const TABS = ["Activity", "Live output", "Tokens", "Result"] as const;
type DrawerTab = typeof TABS[number];

const SHOWN_LINES = 1000;

export function Drawer(
  { view, feed, isOwn, onSelect }: { view: RunView; feed: RunFeed; isOwn: boolean; onSelect(node: string): void },
): ReactNode {
  const [chosen, setChosen] = useState<DrawerTab>();
  const tab = chosen ?? usualTab(view, feed);

  function move({ key, currentTarget }: KeyboardEvent): void {
    const step = { ArrowLeft: TABS.length - 1, ArrowRight: 1 }[key];
    if (!step) return;
    const index = (TABS.indexOf(tab) + step) % TABS.length;
    setChosen(TABS[index]);
    currentTarget.querySelectorAll("button")[index]?.focus();
  }

  return (
    <section className="drawer">
      <div className="tabs" role="tablist" onKeyDown={move}>
        {TABS.map((name) => (
          <button
            key={name}
            type="button"
            role="tab"
            aria-selected={name === tab}
            tabIndex={name === tab ? 0 : -1}
            onClick={() => setChosen(name)}
          >
            {name}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-label={tab}>
        {tab === "Activity" && <Activity feed={feed} />}
        {tab === "Live output" && <Output output={feed.output} />}
        {tab === "Tokens" && <TokenUse view={view} feed={feed} onSelect={onSelect} />}
        {tab === "Result" && <Outcome view={view} isOwn={isOwn} />}
      </div>
    </section>
  );
}

function usualTab(view: RunView, { output }: RunFeed): DrawerTab {
  if (hasEnded(view)) return "Result";
  return output.length > 0 ? "Live output" : "Activity";
}

function Activity({ feed: { activity } }: { feed: RunFeed }): ReactNode {
  const [shown, setShown] = useState(SHOWN_LINES);
  const earlier = Math.min(activity.length - shown, SHOWN_LINES);
  return (
    <Following label="Events">
      {earlier > 0 && (
        <button type="button" className="link" onClick={() => setShown(shown + SHOWN_LINES)}>
          Show {count(earlier, "earlier line")}
        </button>
      )}
      <Lines lines={activity.slice(-shown)} />
    </Following>
  );
}

function Output({ output }: { output: LiveOutput[] }): ReactNode {
  if (output.length === 0) {
    return (
      <p className="quiet">What commands and models write shows here as it comes. Each node keeps its own output.</p>
    );
  }
  return (
    <Following label="Output">
      <pre>
        {output.map(({ node, source, text }, index) => (
          <Fragment key={index}>
            {node !== output[index - 1]?.node && <b className="speaker">{node}</b>}
            <span className={source}>{printable(text)}</span>
          </Fragment>
        ))}
      </pre>
    </Following>
  );
}
