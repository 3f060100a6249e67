/** Which files git would ignore. It is worked out here, since git may not be run outside the sandbox. */
import { join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { isWithin } from "../../base/paths.ts";
import { hasGit, repositoryOf } from "../../base/repository.ts";

const MAX_RULES_BYTES = 1_000_000;

/** The rules in force in one folder, the nearest file's first. */
export type IgnoreRules = { folder: string; matcher: Ignore }[];

/** The rules for `folder`, from the top of its repository down. The folder itself counts as not ignored. */
export function rulesAt(root: string, folder: string): IgnoreRules {
  if (!isWithin(folder, root)) return [];
  const top = repositoryOf(root) ?? root;
  let [here, rules] = [top, enter([], top)];
  for (const name of relative(top, folder).split(sep).filter(Boolean)) rules = enter(rules, here = join(here, name));
  return rules;
}

/** The rules for a subfolder that is being searched. */
export function enter(outer: IgnoreRules, folder: string): IgnoreRules {
  // A repository inside another has only its own rules.
  const rules = (hasGit(folder) ? [] : outer).map((rule) => {
    const path = `${relative(rule.folder, folder)}/`;
    if (!rule.matcher.ignores(path)) return rule;
    // A nearer rule or the caller has let this folder in, so the outer rule must not hide all that it holds.
    return { ...rule, matcher: newMatcher().add(rule.matcher).add(`!/${path.replace(/[\\*?[\]]/g, "\\$&")}`) };
  });
  const text = [".git/info/exclude", ".gitignore"].map((name) => rulesIn(join(folder, name))).join("\n").trim();
  return text ? [{ folder, matcher: newMatcher().add(text) }, ...rules] : rules;
}

export function isIgnored(rules: IgnoreRules, path: string, isFolder: boolean): boolean {
  for (const { folder, matcher } of rules) {
    const { ignored, unignored } = matcher.test(relative(folder, path) + (isFolder ? "/" : ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}

function newMatcher(): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true });
}

/** Like git, it does not follow a link. */
function rulesIn(path: string): string {
  try {
    const { isFile, size } = Deno.lstatSync(path);
    return isFile && size <= MAX_RULES_BYTES ? new TextDecoder().decode(Deno.readFileSync(path)) : "";
  } catch {
    return "";
  }
}
