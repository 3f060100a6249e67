import { type ReactNode, useState } from "react";
import type { Answer, Approval } from "../../protocol/approval.ts";
import { describeCard, describeGrant } from "../../protocol/describe_card.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { api } from "./api.ts";
import { type ArgField, changedArgs, fieldsOf } from "./arg_fields.ts";
import { ArgsEditor } from "./args_editor.tsx";
import { Grant } from "./grant.tsx";
import { Problem } from "./parts.tsx";
import { useAction } from "./use_action.ts";

const MAX_LEAD_CHARS = 6;

export function PermissionCard({ approval, view }: { approval: Approval; view: RunView }): ReactNode {
  const { card } = approval;
  const { title, lines, choices, editable } = describeCard(approval, view);
  const args = "args" in card ? card.args : {};
  const [fields, setFields] = useState<ArgField[]>();
  const { busy, error, perform } = useAction();

  async function send(answer: Answer): Promise<void> {
    const runsCall = answer.decision === "approve" || answer.decision === "always";
    await api.answer(view.id, approval, {
      ...answer,
      args: fields && runsCall ? changedArgs(args, fields) : undefined,
    });
  }

  function labelOf({ label, answer }: typeof choices[number]): string {
    if (card.kind === "plan" && answer.decision === "approve") return "Approve all";
    if (answer.choice) return label;
    return label.charAt(0).toUpperCase() + label.slice(1) +
      (fields && answer.decision === "approve" ? " as edited" : "");
  }

  return (
    <section className="card" aria-label={title}>
      <h3>{title}</h3>
      {card.kind === "plan"
        ? (
          <>
            <pre className="long" tabIndex={0}>{lines.slice(0, -describeGrant(view).length).map(hanging)}</pre>
            <Grant view={view} />
            <p className="quiet">A high-risk call will still ask for itself.</p>
          </>
        )
        : lines.length > 0 && <pre>{lines.map(hanging)}</pre>}
      {fields && <ArgsEditor fields={fields} onChange={setFields} />}
      <Problem text={error} />
      <div className="buttons">
        {choices.map((choice, index) => (
          <button
            key={choice.key}
            type="button"
            className={index === 0 && !choice.answer.choice ? "primary" : undefined}
            disabled={busy}
            // The second half of a double click could land on the next card.
            onClick={({ detail: clicks }) => clicks < 2 && perform(() => send(choice.answer))}
          >
            {labelOf(choice)}
          </button>
        ))}
        {editable && (
          <button
            type="button"
            className="link"
            onClick={() => setFields(fields ? undefined : fieldsOf(args))}
          >
            {fields ? "Drop the edits" : "Edit arguments"}
          </button>
        )}
      </div>
    </section>
  );
}

/** What wraps stays under its own line, so that a long argument cannot look like another argument or node. */
function hanging(line: string, index: number): ReactNode {
  const lead = /^(\d+\. | +)/.exec(line)?.[0].length;
  const indent = `${lead ? Math.min(lead, MAX_LEAD_CHARS) + 2 : 0}ch`;
  return <div key={index} style={{ paddingLeft: indent, textIndent: `-${indent}` }}>{line || " "}</div>;
}
