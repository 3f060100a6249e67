import { type ReactNode, useState } from "react";
import { describeOmitted } from "../../protocol/describe_card.ts";
import { api } from "./api.ts";
import { ActionButton, Problem } from "./parts.tsx";
import { type PendingAction, useAction } from "./use_action.ts";

interface UndoControls {
  /** The properties of a button that undoes these paths, or else the whole run. */
  undo(paths?: string[]): { action: PendingAction; work(): Promise<void> };
  /** What went wrong or was left out, and the button that overwrites later changes. */
  outcome: ReactNode;
}

export function useUndo(run: string): UndoControls {
  const action = useAction();
  const [last, setLast] = useState<{ paths?: string[]; notes?: string }>({});

  async function send(paths: string[] | undefined, force: boolean): Promise<void> {
    setLast({ paths });
    const { unrestorable, unsure } = await api.undo(run, force, paths);
    const notes = [...describeOmitted(unrestorable), ...unsure.map(({ path, reason }) => `${path}: ${reason}`)];
    setLast({ paths, notes: notes.join("\n") });
  }

  const text = action.error ?? last.notes;
  return {
    undo: (paths) => ({ action, work: () => send(paths, false) }),
    outcome: text && (
      <div className="refusal">
        <Problem text={text} />
        {action.wouldOverwrite && (
          <ActionButton action={action} work={() => send(last.paths, true)}>
            Undo, and overwrite my changes
          </ActionButton>
        )}
      </div>
    ),
  };
}
