/** A call's arguments as the fields of a form. Text is edited as it is, and anything else as JSON. */
import type { Args } from "../../src/protocol/conversation.ts";
import { InputError } from "../../src/base/errors.ts";

export function fieldsOf(args: Args): Record<string, string> {
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

/**
 * Only what was changed, or nothing. The arguments on screen are redacted, so one that was left alone must not be sent
 * back.
 */
export function changesOf(args: Args, changed: Record<string, string>): Args | undefined {
  const changes = Object.entries(changed).map(([name, text]) => {
    try {
      return [name, typeof args[name] === "string" ? text : JSON.parse(text.trim() || "null")];
    } catch {
      throw new InputError(`${name} must be JSON, such as ${JSON.stringify(args[name])}, or empty to leave it out.`);
    }
  });
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}
