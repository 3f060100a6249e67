import * as z from "zod";

export const Args = z.record(z.string(), z.unknown());
export type Args = z.infer<typeof Args>;

/** A change to null removes the argument. */
export function editArgs(args: Args, changes: Args = {}): Args {
  return Object.fromEntries(Object.entries({ ...args, ...changes }).filter(([name]) => changes[name] !== null));
}

export const ToolCall = z.object({
  id: z.string(),
  name: z.string(),
  args: Args,
  /** Why the arguments could not be read. Such a call is answered with an error and never run. */
  invalid: z.string().optional(),
});
export type ToolCall = z.infer<typeof ToolCall>;

/** What a model said in one turn. */
export const Reply = z.object({
  text: z.string(),
  calls: z.array(ToolCall),
  /** The output limit ended the reply. Calls that it cut off are left out. */
  cutOff: z.boolean().optional(),
  /** The provider's own blocks, such as signed thinking. Only the model that wrote them gets them back. */
  raw: z.object({ model: z.string(), blocks: z.unknown() }).optional(),
});
export type Reply = z.infer<typeof Reply>;

/** Only ever in a request. No event has a place for one. */
export interface Image {
  mime: string;
  base64: string;
}

export type Message =
  | { role: "user"; text: string; images?: Image[] }
  | ({ role: "assistant" } & Reply)
  | { role: "tool"; callId: string; name: string; text: string; failed: boolean; images?: Image[] };

/** A tool as a model sees it. */
export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema of the arguments. */
  parameters: Record<string, unknown>;
}

/** Such as `shell(command, timeout?)`. */
export function signature({ name, parameters: { properties = {}, required } }: ToolSpec): string {
  const names = Object.keys(properties as object).map((key) => [required].flat().includes(key) ? key : `${key}?`);
  return `${name}(${names.join(", ")})`;
}
