import type { ReactNode } from "react";
import type { Answer, Approval, Card } from "../../protocol/approval.ts";
import { answerInWords, describeCard, describeGrant } from "../../protocol/describe_card.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { api } from "./api.ts";
import { type ArgField, changedArgs, fieldsOf } from "./arg_fields.ts";
import { ArgsEditor } from "./args_editor.tsx";
import { grantFacts } from "./grant_facts.ts";
import { inPageWords, termsInPageWords } from "./page_words.ts";
import { ActionButton, Facts, Form, Hanging, Problem } from "./parts.tsx";
import { useAction } from "./use_action.ts";
import { useDraft } from "./use_draft.ts";

export function PermissionCard({ approval, view }: { approval: Approval; view: RunView }): ReactNode {
  const { card } = approval;
  const key = `${view.id}/card/${approval.id}`;
  const [fields, setFields] = useDraft<ArgField[] | undefined>(`${key}/args`, undefined);
  const [text, setText] = useDraft(`${key}/text`, "");
  const action = useAction();
  const args = "args" in card ? card.args : {};
  const { title, lines, choices, editable, takesText } = describeCard(asEdited(approval, fields), view);
  const isEdited = fields !== undefined && JSON.stringify(fields) !== JSON.stringify(fieldsOf(args));

  async function send(answer: Answer): Promise<void> {
    await api.answer(view.id, approval, {
      ...answer,
      args: fields && runsCall(answer) ? changedArgs(args, fields) : undefined,
    });
    setFields(undefined);
    setText(undefined);
  }

  function labelOf({ label, answer }: typeof choices[number]): string {
    if (card.kind === "plan" && answer.decision === "approve") return "Approve all";
    if (answer.choice || answer.text) return label;
    return label.charAt(0).toUpperCase() + label.slice(1) + (isEdited && runsCall(answer) ? " as edited" : "");
  }

  return (
    <section className="card" aria-label={title}>
      <h3>{title}</h3>
      <CardBody kind={card.kind} lines={lines} view={view} />
      {fields && <ArgsEditor draft={key} fields={fields} onChange={setFields} />}
      {takesText && (
        <Form
          label="Answer in words"
          onSubmit={() => action.perform(() => send(answerInWords(text.trim())))}
        >
          <div className="argument">
            <textarea
              aria-label="Your answer"
              placeholder="Your answer"
              required
              value={text}
              onChange={({ target }) => setText(target.value)}
            />
            <button type="submit" className="primary" disabled={action.busy || !text.trim()}>Answer</button>
          </div>
        </Form>
      )}
      <Problem text={action.error} />
      <div className="buttons">
        {choices.map((choice, index) => (
          <ActionButton
            key={choice.key}
            className={index === 0 && !choice.answer.choice && !takesText ? "primary" : undefined}
            action={action}
            work={() => send(choice.answer)}
          >
            {labelOf(choice)}
          </ActionButton>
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

function runsCall({ decision }: Answer): boolean {
  return decision === "approve" || decision === "always";
}

function CardBody({ kind, lines, view }: { kind: Card["kind"]; lines: string[]; view: RunView }): ReactNode {
  switch (kind) {
    case "plan":
      return (
        <>
          <Hanging
            className="long"
            tabIndex={0}
            lines={lines.slice(0, -describeGrant(view).length).map(termsInPageWords)}
          />
          <Facts facts={grantFacts(view)} />
          <p className="quiet">A high-risk call will still ask for itself.</p>
        </>
      );
    case "question":
      return <p className="answer">{lines.join("\n")}</p>;
    case "limit":
      return <p className="answer">{inPageWords(lines.join("\n"))}</p>;
    case "job":
      return <Hanging lines={lines.map(termsInPageWords)} />;
    default:
      return lines.length > 0 && <Hanging lines={lines} />;
  }
}

/** The card shows the call that its main button would run. */
function asEdited(approval: Approval, fields: ArgField[] | undefined): Approval {
  const { card } = approval;
  if (!fields || !("args" in card)) return approval;
  const args = Object.fromEntries(
    fields.map(({ name, text, isJson }) => [name, isJson ? text.replace(/\n\s*/g, " ") : text]),
  );
  return { ...approval, card: { ...card, args } };
}
