import { Fragment, type ReactNode } from "react";
import { describeGrant } from "../../protocol/describe_card.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { visible } from "../../protocol/terminal_text.ts";

/** The most that the run may do. */
export function Grant({ view }: { view: RunView }): ReactNode {
  const lines = [`Tools: ${view.planned?.grant.tools.join(", ") || "none"}`, ...describeGrant(view)];
  return <Facts facts={lines.map((line) => visible(line).split(/: (.*)/s))} />;
}

/** Each is a name and a value. One with no value is left out. */
export function Facts({ facts }: { facts: (string | false | undefined)[][] }): ReactNode {
  return (
    <dl>
      {facts.filter(([, value]) => value).map(([name, value], index) => (
        <Fragment key={index}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
