import type { ReactNode } from "react";
import type { RunView } from "../../protocol/run_view.ts";
import { api } from "./api.ts";
import { hasEnded } from "./feed.ts";
import { ActionButton, Form, Problem } from "./parts.tsx";
import { useAction } from "./use_action.ts";
import { useDraft } from "./use_draft.ts";
import { useUndo } from "./use_undo.tsx";

/** The limit that stopped a run, by the flag that its error names. */
const LIMITS = [
  { flag: "--max-steps", name: "max_steps", label: "New limit of steps" },
  { flag: "--max-tool-calls", name: "max_tool_calls", label: "New limit of tool calls" },
  { flag: "--max-model-calls", name: "max_model_calls", label: "New limit of model calls" },
] as const;
const BUDGET = { name: "budget", label: "New budget in USD" } as const;

/** Cancel, resume and undo, each offered only when it can work. */
export function RunControls({ view }: { view: RunView }): ReactNode {
  const { id, status, files, undone, stop, budgetUsd } = view;
  const action = useAction();
  const { undo, outcome } = useUndo(id);
  const [amount, setAmount] = useDraft(`${id}/limit`, "");
  const canResume = hasEnded(view) && status !== "done" && !undone && !stop?.badInput;
  const limit = status === "budget" ? BUDGET : LIMITS.find(({ flag }) => stop?.error?.includes(`(${flag})`));

  async function resume(): Promise<void> {
    await api.resume(id, limit && amount ? { [limit.name]: Number(amount) } : {});
    setAmount(undefined);
  }

  return (
    <>
      <div className="buttons">
        {!hasEnded(view) && <ActionButton action={action} work={() => api.cancel(id)}>Cancel</ActionButton>}
        {canResume && !limit && <ActionButton action={action} work={resume}>Resume</ActionButton>}
        {canResume && limit && (
          <Form label="Resume" onSubmit={() => action.perform(resume)}>
            <label className="tick">
              {limit.label}
              <input
                type="number"
                min={0}
                step={limit === BUDGET ? "any" : 1}
                placeholder={limit === BUDGET ? budgetUsd?.toString() : undefined}
                value={amount}
                onChange={({ target }) => setAmount(target.value)}
              />
            </label>
            <button type="submit" disabled={action.busy}>Resume</button>
          </Form>
        )}
        {hasEnded(view) && files.length > 0 && (
          // The key keeps the focus from passing to the opposite action, where a second Enter would press it.
          <ActionButton key={String(undone)} {...undo()}>
            {undone ? "Undo the undo" : "Undo"}
          </ActionButton>
        )}
      </div>
      <Problem text={action.error} />
      {outcome}
    </>
  );
}
