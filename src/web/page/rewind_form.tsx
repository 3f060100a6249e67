import { type ReactNode, useState } from "react";
import { isToolNode, type PlanNode } from "../../protocol/plan.ts";
import { openRun } from "./address.ts";
import { api, type NodeChange } from "./api.ts";
import { argsOf, changedArgs, fieldsOf } from "./arg_fields.ts";
import { ArgsEditor } from "./args_editor.tsx";
import { Form, Problem } from "./parts.tsx";
import { useAction } from "./use_action.ts";

export function RewindForm({ run, node }: { run: string; node: PlanNode }): ReactNode {
  const planned = { tool: "", args: {}, prompt: "", ...node };
  const [usesTool, setUsesTool] = useState(isToolNode(node));
  const [tool, setTool] = useState(planned.tool);
  const [fields, setFields] = useState(fieldsOf(planned.args));
  const [prompt, setPrompt] = useState(planned.prompt);
  const [force, setForce] = useState(false);
  const { busy, error, perform } = useAction();

  function change(): NodeChange {
    if (!usesTool) return prompt === planned.prompt ? {} : { prompt };
    const args = changedArgs(planned.args, fields);
    // Another tool takes its arguments whole, not as changes.
    return tool.trim() === planned.tool ? { args } : { tool: tool.trim(), args: args && argsOf(fields) };
  }

  async function rewind(): Promise<void> {
    openRun((await api.rewind(run, node.id, { ...change(), force })).id);
  }

  return (
    <details>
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
              onChange={({ target }) => setUsesTool(target.value === "tool")}
            >
              <option value="tool">a tool call</option>
              <option value="prompt">a prompt</option>
            </select>
          </label>
          {usesTool && (
            <label>
              Tool
              <input required spellCheck={false} value={tool} onChange={({ target }) => setTool(target.value)} />
            </label>
          )}
        </div>
        {usesTool
          ? <ArgsEditor fields={fields} onChange={setFields} />
          : <textarea aria-label="Prompt" required value={prompt} onChange={({ target }) => setPrompt(target.value)} />}
        <label className="tick">
          <input type="checkbox" checked={force} onChange={({ target }) => setForce(target.checked)} />
          Overwrite files that I have changed since
        </label>
        <Problem text={error} />
        <button type="submit" className="primary" disabled={busy}>Rewind and run</button>
      </Form>
    </details>
  );
}
