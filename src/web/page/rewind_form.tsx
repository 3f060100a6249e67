import type { ReactNode } from "react";
import type { Args } from "../../protocol/conversation.ts";
import { isToolNode, type PlanNode } from "../../protocol/plan.ts";
import { openRun } from "./address.ts";
import { api, type NodeChange } from "./api.ts";
import { argsOf, changedArgs, fieldsOf } from "./arg_fields.ts";
import { ArgsEditor } from "./args_editor.tsx";
import { Form, Problem, TextField } from "./parts.tsx";
import { useAction } from "./use_action.ts";
import { useDraft } from "./use_draft.ts";

const OVERWRITE = "Overwrite files that I have changed since";

/** `approved` are the arguments as they were changed on a card. The form starts from those. */
export function RewindForm({ run, node, approved }: { run: string; node: PlanNode; approved?: Args }): ReactNode {
  const planned = { tool: "", args: {}, prompt: "", ...node };
  const key = `${run}/rewind/${node.id}`;
  const initial = {
    open: false,
    usesTool: isToolNode(node),
    tool: planned.tool,
    fields: fieldsOf(approved ?? planned.args),
    prompt: planned.prompt,
    force: false,
  };
  const [edits, setEdits] = useDraft<Partial<typeof initial>>(key, {});
  const { open, usesTool, tool, fields, prompt, force } = { ...initial, ...edits };
  const edit = (change: typeof edits): void => setEdits({ ...edits, ...change });
  const { busy, error, wouldOverwrite, perform } = useAction();

  function change(): NodeChange {
    if (!usesTool) return prompt === planned.prompt ? {} : { prompt };
    const args = changedArgs(planned.args, fields);
    // Another tool takes its arguments whole, not as changes.
    return tool.trim() === planned.tool ? { args } : { tool: tool.trim(), args: args && argsOf(fields) };
  }

  async function rewind(): Promise<void> {
    const fork = await api.rewind(run, node.id, { ...change(), force });
    setEdits(undefined);
    openRun(fork.id);
  }

  return (
    <details open={open} onToggle={({ currentTarget }) => currentTarget.open !== open && edit({ open: !open })}>
      <summary>Rewind to here</summary>
      <Form label="Rewind" onSubmit={() => perform(rewind)}>
        <p className="quiet">
          The files go back to how they were before this node, and a fork goes on from there. This run keeps its record.
        </p>
        <div className="columns">
          <label>
            Run it as
            <select
              value={usesTool ? "tool" : "prompt"}
              onChange={({ target }) => edit({ usesTool: target.value === "tool" })}
            >
              <option value="tool">a tool call</option>
              <option value="prompt">a prompt</option>
            </select>
          </label>
          {usesTool && (
            <TextField
              label="Tool"
              required
              spellCheck={false}
              value={tool}
              onText={(tool) => edit({ tool })}
            />
          )}
        </div>
        {usesTool ? <ArgsEditor draft={key} fields={fields} onChange={(fields) => edit({ fields })} /> : (
          <textarea
            aria-label="Prompt"
            required
            value={prompt}
            onChange={({ target }) => edit({ prompt: target.value })}
          />
        )}
        <label className="tick">
          <input type="checkbox" checked={force} onChange={({ target }) => edit({ force: target.checked })} />
          {OVERWRITE}
        </label>
        <Problem text={wouldOverwrite ? `${error} To go ahead, tick “${OVERWRITE}”.` : error} />
        <button type="submit" className="primary" disabled={busy}>Rewind and run</button>
      </Form>
    </details>
  );
}
