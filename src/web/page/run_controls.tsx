import { type ReactNode, useState } from "react";
import { describeOmitted } from "../../protocol/describe_card.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { api } from "./api.ts";
import { Form, Problem } from "./parts.tsx";
import { useAction } from "./use_action.ts";

/** Cancel, resume and undo, each offered only when it can work. */
export function RunControls({ view: { id, status, files, undone, stop, budgetUsd } }: { view: RunView }): ReactNode {
  const { busy, error, perform } = useAction();
  const [budget, setBudget] = useState("");
  const [leftOut, setLeftOut] = useState<string>();
  const isOpen = status === "planned" || status === "running" || status === "waiting";
  const canResume = !isOpen && status !== "done" && !undone && !stop?.badInput;

  const button = (label: string, work: () => Promise<unknown>): ReactNode => (
    <button
      type="button"
      disabled={busy}
      onClick={() => perform(work)}
    >
      {label}
    </button>
  );

  async function undo(force: boolean): Promise<void> {
    setLeftOut(describeOmitted((await api.undo(id, force)).unrestorable)[0]);
  }

  return (
    <>
      <div className="buttons">
        {isOpen && button("Cancel", () => api.cancel(id))}
        {canResume && status !== "budget" && button("Resume", () => api.resume(id))}
        {canResume && status === "budget" && (
          <Form
            label="Resume"
            onSubmit={() => perform(() => api.resume(id, budget ? Number(budget) : undefined))}
          >
            <label className="tick">
              New budget in USD
              <input
                type="number"
                min={0}
                step="any"
                placeholder={budgetUsd?.toString()}
                value={budget}
                onChange={({ target }) => setBudget(target.value)}
              />
            </label>
            <button type="submit" disabled={busy}>Resume</button>
          </Form>
        )}
        {!isOpen && files.length > 0 && button(undone ? "Undo the undo" : "Undo", () => undo(false))}
        {error?.includes("--force") && button("Undo, and overwrite my changes", () => undo(true))}
      </div>
      <Problem text={error ?? leftOut} />
    </>
  );
}
