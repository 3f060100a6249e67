import { type ReactNode, useState } from "react";
import { visible } from "../../protocol/terminal_text.ts";
import type { ArgField } from "./arg_fields.ts";

export function ArgsEditor(
  { fields, onChange }: { fields: ArgField[]; onChange(fields: ArgField[]): void },
): ReactNode {
  const [newName, setNewName] = useState("");
  const name = newName.trim();
  const canAdd = name !== "" && !fields.some((field) => field.name === name);

  function edit(field: ArgField, change: Partial<ArgField>): void {
    onChange(fields.map((other) => other === field ? { ...field, ...change } : other));
  }

  function add(): void {
    if (!canAdd) return;
    onChange([...fields, { name, text: "", isJson: false }]);
    setNewName("");
  }

  return (
    <div className="arguments">
      {fields.map((field) => (
        <div key={field.name}>
          <div className="argument">
            <code>{visible(field.name)}</code>
            <label className="tick">
              <input
                type="checkbox"
                aria-label={`${field.name} is JSON`}
                checked={field.isJson}
                onChange={({ target }) => edit(field, { isJson: target.checked })}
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
            value={field.text}
            onChange={({ target }) => edit(field, { text: target.value })}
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
