import type { ReactNode } from "react";
import { printable } from "../../base/terminal_text.ts";
import { auditOf, describeAudit, describeChanges, describeCost } from "../../protocol/describe_entry.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { linkTo, openRun } from "./address.ts";
import { api } from "./api.ts";
import { hasEnded } from "./feed.ts";
import { inPageWords } from "./page_words.ts";
import { Facts, Form, Lines, Problem } from "./parts.tsx";
import { useAction } from "./use_action.ts";
import { useDraft } from "./use_draft.ts";

const SHOWN_FILES = 12;
const VERDICT_TONES = { pass: "good", fail: "bad", skipped: "warning" };

/** Only the user whose run it is can follow it up. */
export function Outcome({ view, isOwn }: { view: RunView; isOwn: boolean }): ReactNode {
  const { stop, files, undone } = view;
  const audit = auditOf(view);
  if (!stop || !hasEnded(view)) {
    return <p className="quiet">The answer, the changed files and the verdict show here at the end.</p>;
  }
  const verdict = audit && (
    <>
      <span className={VERDICT_TONES[audit.verdict]}>{inPageWords(describeAudit(audit, view))}</span>
      {audit.findings.map((finding, index) => <p key={index}>{printable(finding)}</p>)}
    </>
  );
  const changes = files.length === 0 ? "none changed" : (
    <>
      <Lines lines={describeChanges(files, SHOWN_FILES)} />
      <a className="link" href={linkTo({ run: view.id, view: "changes" })}>Show the changes</a>
    </>
  );
  const facts = [["Verdict", verdict], ["Cost", describeCost(view)], [undone ? "Files, undone" : "Files", changes]];
  return (
    <div className="outcome">
      {stop.answer && <p className="answer">{printable(stop.answer)}</p>}
      {view.status === "cancelled" ? <p>{stop.error}</p> : <Problem text={stop.error} />}
      <Facts facts={facts} />
      {isOwn && !view.request.agent && <FollowUp run={view.id} />}
    </div>
  );
}

function FollowUp({ run }: { run: string }): ReactNode {
  const [goal, setGoal] = useDraft(`${run}/follow-up`, "");
  const { busy, error, perform } = useAction();
  async function submit(): Promise<void> {
    const next = await api.submit({ goal, after: run });
    setGoal(undefined);
    openRun(next.id);
  }
  return (
    <Form label="Go on from here" onSubmit={() => perform(submit)}>
      <div className="argument">
        <textarea
          aria-label="Follow-up"
          placeholder="What next? It knows this run."
          required
          readOnly={busy}
          value={goal}
          onChange={({ target }) => setGoal(target.value)}
        />
        <button type="submit" disabled={busy}>Follow up</button>
      </div>
      <Problem text={error} />
    </Form>
  );
}
