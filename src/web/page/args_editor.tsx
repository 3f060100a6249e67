import type { ReactNode } from "react";
import { visible } from "../../base/terminal_text.ts";
import { type ArgField, withTyped } from "./arg_fields.ts";
import { useDraft } from "./use_draft.ts";

export function ArgsEditor(
  { draft, fields, onChange }: { draft: string; fields: ArgField[]; onChange(fields: ArgField[]): void },
): ReactNode {
  const [newName, setNewName] = useDraft(`${draft}/new argument`, "");
  const name = newName.trim();
  const canAdd = name !== "" && !fields.some((field) => field.name === name);

  function edit(field: ArgField, change: Partial<ArgField>): void {
    onChange(fields.map((other) => other === field ? { ...field, ...change } : other));
  }

  function add(): void {
    if (!canAdd) return;
    onChange([...fields, { name, text: "", isJson: false, hasLines: false }]);
    setNewName(undefined);
  }

  return (
    <div className="arguments">
      {fields.map((field) => (
        <div key={field.name}>
          <div className="argument">
            <code>{visible(field.name)}</code>
            {!field.isJson && (
              <label className="tick">
                <input
                  type="checkbox"
                  aria-label={`${field.name} has several lines`}
                  checked={field.hasLines}
                  onChange={({ target: { checked } }) =>
                    edit(field, {
                      hasLines: checked,
                      text: checked ? field.text : field.text.trim().replace(/[\r\n]+/g, " "),
                    })}
                />
                Several lines
              </label>
            )}
            <label className="tick">
              <input
                type="checkbox"
                aria-label={`${field.name} is JSON`}
                checked={field.isJson}
                onChange={({ target }) => edit(field, { isJson: target.checked, hasLines: field.text.includes("\n") })}
              />
              JSON
            </label>
            <button
              type="button"
              className="link"
              aria-label={`Remove ${field.name}`}
              onClick={() => onChange(fields.filter((other) => other !== field))}
            >
              Remove
            </button>
          </div>
          <textarea
            className="code"
            aria-label={field.name}
            spellCheck={false}
            autoCapitalize="off"
            value={field.text.replaceAll("\r\n", "\n")}
            onChange={({ target }) => edit(field, withTyped(field, target.value))}
            onKeyDown={(event) => {
              if (event.key === "Enter" && !field.hasLines && !field.isJson) event.preventDefault();
            }}
          />
        </div>
      ))}
      <div className="argument">
        <input
          aria-label="Name of another argument"
          placeholder="Another argument"
          value={newName}
          onChange={({ target }) => setNewName(target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            add();
          }}
        />
        <button type="button" disabled={!canAdd} onClick={add}>Add</button>
      </div>
    </div>
  );
}
