import { type ReactNode, useState } from "react";
import { describeAudit, describeChanges, describeCost, toneOfPatchLine } from "../../protocol/describe_entry.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { printable, visible } from "../../protocol/terminal_text.ts";
import { count } from "../../protocol/text.ts";
import { api } from "./api.ts";
import { Lines, Problem } from "./parts.tsx";
import { useAction } from "./use_action.ts";

const SHOWN_LINES = 3000;
const VERDICT_TONES = { pass: "good", fail: "bad", skipped: "quiet" };

export function Outcome({ view }: { view: RunView }): ReactNode {
  const { stop, audit, files, undone } = view;
  if (!stop || view.status === "planned" || view.status === "waiting") {
    return <p className="quiet">The answer, the changed files and the verdict show here at the end.</p>;
  }
  return (
    <div className="outcome">
      {stop.answer && <p className="answer">{printable(stop.answer)}</p>}
      {view.status === "cancelled" ? <p>{stop.error}</p> : <Problem text={stop.error} />}
      <dl>
        {audit && (
          <>
            <dt>Verdict</dt>
            <dd>
              <span className={VERDICT_TONES[audit.verdict]}>{describeAudit(audit, view)}</span>
              {audit.findings.map((finding, index) => <p key={index}>{printable(finding)}</p>)}
            </dd>
          </>
        )}
        <dt>Cost</dt>
        <dd>{describeCost(view)}</dd>
        <dt>{undone ? "Files, undone" : "Files"}</dt>
        <dd>{files.length > 0 ? <Lines lines={describeChanges(files)} /> : "none changed"}</dd>
      </dl>
      {files.length > 0 && <Changes run={view.id} />}
    </div>
  );
}

function Changes({ run }: { run: string }): ReactNode {
  const [patch, setPatch] = useState<string[]>([]);
  const { error, perform } = useAction();
  const load = async (): Promise<void> => setPatch((await api.diff(run)).patch.split("\n"));
  const more = patch.length - SHOWN_LINES;
  return (
    <details onToggle={({ currentTarget }) => currentTarget.open && perform(load)}>
      <summary>Show the changes</summary>
      <Problem text={error} />
      <Lines
        lines={patch.slice(0, SHOWN_LINES).map((line) => ({ tone: toneOfPatchLine(line), text: visible(line) }))}
      />
      {more > 0 && <p className="quiet">… and {count(more, "more line")}: agentcore diff {run}</p>}
    </details>
  );
}
