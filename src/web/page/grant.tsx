import { Fragment, type ReactNode } from "react";
import type { RunView } from "../../protocol/run_view.ts";
import { grantFacts } from "./grant_facts.ts";

/** The most that the run may do. */
export function Grant({ view }: { view: RunView }): ReactNode {
  return <Facts facts={grantFacts(view)} />;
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
