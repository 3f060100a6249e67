import { dirname } from "node:path";
import { isWithin } from "./paths.ts";

/** What commands may do at a path and under it. The deepest rule decides, and what no rule covers is hidden. */
export interface Rule {
  path: string;
  access: "read" | "write" | "hidden";
  /** The host's path to show there instead. Only backends that mount can do that. A hidden file needs one. */
  source?: string;
  /** Where commands find the path instead, with all that is under it. This too needs a backend that mounts. */
  shownAt?: string;
  /** What a command is told when this rule stops it. */
  reason?: string;
}

/** The rule that decides about `path`. Of two for the same path, the later one does. */
export function ruleFor(path: string, rules: Rule[]): Rule | undefined {
  let deepest: Rule | undefined;
  for (const rule of rules) {
    if (isWithin(path, rule.path) && rule.path.length >= (deepest?.path.length ?? 0)) deepest = rule;
  }
  return deepest;
}

/** Puts outer rules first, and drops those that change nothing, since each mount costs time. */
export function arrange(rules: Rule[]): Rule[] {
  const byPath = new Map(rules.map((rule) => [rule.path, rule]));
  const arranged: Rule[] = [];
  for (const rule of [...byPath.values()].sort((a, b) => a.path.length - b.path.length)) {
    const outer = ruleFor(rule.path, arranged);
    const repeats = rule.access === (outer?.access ?? "hidden") && !rule.source && !rule.shownAt && !outer?.source;
    if (!repeats) arranged.push(rule);
  }
  return arranged;
}

/**
 * The writable folders above a path that has a rule of its own, outermost first. They must stay where they are:
 * renaming one would carry that path out from under its rule.
 */
export function pinnedFolders(arranged: Rule[]): string[] {
  const pinned = new Set<string>();
  for (const rule of arranged) {
    const outer = ruleFor(dirname(rule.path), arranged);
    if (outer?.access !== "write" || outer.source) continue;
    for (let folder = dirname(rule.path); folder !== dirname(outer.path); folder = dirname(folder)) pinned.add(folder);
  }
  return [...pinned].sort((a, b) => a.length - b.length);
}

/** The rules as mounts, in order. A hidden path is an empty, read-only folder. */
export function toMounts(rules: Rule[]): Rule[] {
  const arranged = arrange(rules);
  const mounts = new Map(arranged.map((rule) => [rule.path, rule]));
  const add = (rule: Rule): unknown => mounts.has(rule.path) || mounts.set(rule.path, rule);

  // A mount point cannot be renamed.
  for (const path of pinnedFolders(arranged)) add({ path, access: "write" });

  // A command must not be able to swap the folders above a mount point in the private /tmp for links.
  for (const { path } of arranged) {
    const outer = ruleFor(dirname(path), arranged);
    if (outer?.access !== "write" || !outer.source) continue;
    add({ path: `${outer.path}/${path.slice(outer.path.length + 1).split("/")[0]}`, access: "hidden" });
  }
  const all = relocate([...mounts.values()]).sort((a, b) => a.path.length - b.path.length);
  return all.filter(({ path, access }) => access !== "hidden" || ruleFor(dirname(path), all)?.access !== "hidden");
}

/** The mounts that take something away from a writable folder around them. */
export function protectiveMounts(rules: Rule[]): string[] {
  const mounts = toMounts(rules);
  return mounts.filter(({ path, access }) => {
    const outer = ruleFor(dirname(path), mounts);
    return access !== "write" && outer?.access === "write" && !outer.source;
  }).map(({ path }) => path);
}

/** Moves each mount along with the folder that it is in, unless a hidden folder lies between the two. */
function relocate(mounts: Rule[]): Rule[] {
  const bounds = mounts.filter((mount) => mount.shownAt || mount.access === "hidden");
  return mounts.flatMap((mount): Rule[] => {
    const { path, access, source = path } = mount;
    const folder = mount.shownAt ? mount : ruleFor(dirname(path), bounds);
    if (!folder?.shownAt) return [mount];
    const moved = { path: folder.shownAt + path.slice(folder.path.length), access };
    // A system folder may still show the old place.
    return access === "hidden" ? [mount, { ...moved, source: mount.source }] : [{ ...moved, source }];
  });
}

/** The rules for a backend that cannot mount, where every folder stays at its own path. */
export function inPlace(rules: Rule[]): Rule[] {
  return rules.map(({ path, access, source }) => ({ path: access === "hidden" ? path : source ?? path, access }));
}
