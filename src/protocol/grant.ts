import * as z from "zod";

/** The most that a run may do. It is fixed with the plan, and only a person widens it. */
export const Grant = z.object({
  tools: z.array(z.string()),
  /** Public hosts. A private address needs `--allow-host` or a card of its own. */
  hosts: z.array(z.string()),
  /** May GET public URLs that the task or a search result gives word for word. */
  web: z.boolean(),
  write: z.boolean(),
  git: z.boolean(),
  /** Names of the project's secrets, for its registered command. */
  secrets: z.array(z.string()),
});
export type Grant = z.infer<typeof Grant>;

/** An upper bound on a grant. A field that is left out sets no limit. */
export const Ceiling = Grant.omit({ secrets: true }).partial();
export type Ceiling = z.infer<typeof Ceiling>;

export function isWithinGrant(grant: Grant, wider: Grant): boolean {
  const lists = ["tools", "hosts", "secrets"] as const;
  const switches = ["web", "write", "git"] as const;
  return lists.every((list) => grant[list].every((item) => wider[list].includes(item))) &&
    switches.every((name) => wider[name] || !grant[name]);
}
