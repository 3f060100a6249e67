/** Turns the paths that commands must not change or see into rules. */
import { dirname, join } from "node:path";
import type { Folders } from "./layout.ts";
import { entryAt, isWithin, realPath } from "./paths.ts";
import { type Rule, ruleFor } from "./rules.ts";
import type { Restriction } from "./sandbox.ts";

/** Each path is a mount or a line of a profile, and a sandbox with thousands of those does not start. */
const MAX_READ_ONLY = 200;

/** `rules`, narrowed by the restrictions. A restriction never shows a path that `rules` hide. */
export function restrict(rules: Rule[], restrictions: Restriction[], workspace: string, folders: Folders): Rule[] {
  const existing = restrictions.flatMap(({ path, access, reason }) => {
    // Protecting a link's target from writes would not protect the link.
    const real = access === "read" && entryAt(path)?.isSymlink ? undefined : realPath(path);
    const outer = real === undefined ? undefined : ruleFor(real, rules);
    const narrows = outer?.access === "write" || (outer?.access === "read" && access === "hidden");
    return real && narrows ? [{ path: real, access, reason }] : [];
  });
  const hidden = existing.filter(({ access }) => access === "hidden");
  const readOnly = gather(existing.filter(({ access }) => access === "read"), workspace);
  const shown = [...rules, ...readOnly.map((rule) => ({ ...rules.find(({ path }) => path === rule.path), ...rule }))];
  return [
    ...shown.filter((rule) => !hidden.some(({ path }) => isWithin(rule.path, path))),
    ...hidden.map(({ path, reason }) => hide(path, reason, folders)),
  ];
}

/** While there are too many, the deepest folder that holds a good part of them is protected as a whole. */
function gather(restrictions: Restriction[], workspace: string): Restriction[] {
  if (restrictions.length <= MAX_READ_ONLY) return restrictions;
  const counts = new Map<string, number>();
  for (let { path } of restrictions) {
    while (path !== workspace && isWithin(path = dirname(path), workspace)) {
      counts.set(path, (counts.get(path) ?? 0) + 1);
    }
  }
  const crowded = [...counts].filter(([, count]) => count > restrictions.length / 20).map(([folder]) => folder);
  const folder = crowded.sort((a, b) => b.length - a.length)[0];
  if (!folder) return restrictions;
  const { reason } = restrictions.find(({ path }) => isWithin(path, folder))!;
  const others = restrictions.filter(({ path }) => !isWithin(path, folder));
  return gather([...others, { path: folder, access: "read", reason }], workspace);
}

export function hide(path: string, reason: string, folders: Folders): Rule {
  if (entryAt(path)?.isDirectory) return { path, access: "hidden", reason };
  // A backend that mounts can cover a file only with another file.
  const source = join(folders.backend, "hidden");
  if (!entryAt(source)) Deno.writeTextFileSync(source, "", { mode: 0 });
  return { path, access: "hidden", source, reason };
}
