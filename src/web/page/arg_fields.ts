/** A call's arguments as text that can be edited, and back. */
import type { Args } from "../../protocol/conversation.ts";
import { InputError } from "../../base/errors.ts";

export interface ArgField {
  name: string;
  text: string;
  /** Strings are edited as they are, and everything else as JSON. */
  isJson: boolean;
  /** Otherwise it is one line, such as a path, where a line break would be a mistake that nobody can see. */
  hasLines: boolean;
}

export function fieldsOf(args: Args): ArgField[] {
  return Object.entries(args).map(([name, value]) =>
    typeof value === "string"
      ? { name, text: value, isJson: false, hasLines: /[\r\n]/.test(value) }
      : { name, text: JSON.stringify(value, null, 2), isJson: true, hasLines: false }
  );
}

/** The field after its text box has changed to `typed`. A text box has only "\n", whatever the text had. */
export function withTyped(field: ArgField, typed: string): ArgField {
  if (field.isJson) return { ...field, text: typed };
  if (field.hasLines) return { ...field, text: field.text.includes("\r\n") ? typed.replaceAll("\n", "\r\n") : typed };
  // A copied line often has a break at its end. Breaks inside pasted text are meant, and can be seen.
  const text = typed.replace(/^\n+|\n+$/g, "");
  return { ...field, text, hasLines: text.includes("\n") };
}

export function argsOf(fields: ArgField[]): Args {
  return Object.fromEntries(fields.map(({ name, text, isJson }) => {
    try {
      return [name, isJson ? JSON.parse(text) : text];
    } catch {
      throw new InputError(`The argument "${name}" is not valid JSON. Correct it, or untick JSON to send it as text.`);
    }
  }));
}

/**
 * Only what differs, with null for what was removed, or nothing if all is as it was.
 * The page sees secrets masked, so sending an untouched argument back would replace a secret with its mask.
 */
export function changedArgs(original: Args, fields: ArgField[]): Args | undefined {
  const before = new Map(Object.entries(original));
  const after = new Map(Object.entries(argsOf(fields)));
  const changed = [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => JSON.stringify(before.get(name)) !== JSON.stringify(after.get(name)));
  return changed.length > 0 ? Object.fromEntries(changed.map((name) => [name, after.get(name) ?? null])) : undefined;
}
