/** A run's changes as the auditor reads them: a line for each file, and the diffs. Deletions come first, ignored files last. */
import { parseJson } from "../../base/json.ts";
import { count } from "../../base/text.ts";
import { toolCacheOf } from "../../base/tool_caches.ts";
import { peekFile } from "../../context/peek.ts";
import { withoutMovedAway } from "../../protocol/describe_entry.ts";
import type { FileChange } from "../../protocol/events.ts";
import type { Run } from "../../run/run.ts";
import { workSpans } from "./checks.ts";
import type { EvidencePart } from "./pages.ts";

/** What tools leave behind, also in a folder that has no .gitignore. */
const CACHES = ["__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", "node_modules/", ".venv/", ".git/"];
const GITIGNORE_CHARS = 100_000;
/** More ignored files than this in one folder are counted instead of listed. */
const LISTED_IGNORED = 10;
const ORDER = ["deleted", "modified", "added"];

interface ChangedFile extends FileChange {
  ignored: boolean;
  diff: string;
}

export interface ChangeEvidence {
  list: string;
  diffs: EvidencePart[];
  /** Files whose new content no diff shows, since they are binary or too large. */
  opaque: string[];
}

export async function changesOf(run: Run): Promise<ChangeEvidence> {
  const spans = workSpans(run);
  const changes = withoutMovedAway(await run.spans.files(spans));
  if (changes.length === 0) return { list: "(none)", diffs: [], opaque: [] };

  const diffs = diffsByPath(run.service.redactor.text(await run.spans.snapshots().patch(spans)));
  const isIgnored = await ignoreRules(run, changes);
  const files = changes
    .map((change) => ({ ...change, ignored: isIgnored(change.path), diff: diffs.get(change.path) ?? "" }))
    .sort((a, b) => rankOf(a) - rankOf(b));
  // That a file is gone is all there is to know, so its old lines need not be read.
  const matters = ({ ignored, change }: ChangedFile): boolean => !ignored && change !== "deleted";
  return {
    list: listOf(files),
    diffs: files.filter(({ path, diff }) => diff && !toolCacheOf(path)).map((file) => ({
      name: `the diff of ${file.path}`,
      text: file.diff,
      required: matters(file),
    })),
    opaque: files.filter((file) => matters(file) && isOpaque(file)).map(({ path }) => path),
  };
}

function rankOf({ ignored, change, from }: ChangedFile): number {
  return (ignored ? 10 : 0) + (from ? ORDER.length : ORDER.indexOf(change));
}

function isOpaque({ diff }: ChangedFile): boolean {
  return /\n(Binary files|Files) .* differ/.test(diff);
}

/** A .gitignore that the run itself changed is not believed, or the work could hide behind it. */
async function ignoreRules(run: Run, changes: FileChange[]): Promise<(path: string) => boolean> {
  const { default: ignore } = await import("ignore");
  const own = changes.some(({ path }) => path === ".gitignore")
    ? undefined
    : await peekFile(await run.workspace(), run.service.redactor, ".gitignore", GITIGNORE_CHARS);
  const rules = ignore({ allowRelativePaths: true }).add(own ?? "").add(CACHES);
  return (path) => rules.ignores(path);
}

/** A move has no diff, and its two names differ, so it is found under neither. */
function diffsByPath(patch: string): Map<string, string> {
  const diffs = new Map<string, string>();
  for (const section of `\n${patch}`.split("\ndiff --git ").slice(1)) {
    const [names = ""] = section.split("\n", 1);
    const name = names.slice((names.length + 1) / 2);
    const path = String(name.startsWith('"') ? parseJson(name) : name).slice("b/".length);
    diffs.set(path, `${diffs.get(path) ?? ""}diff --git ${section.replace(/\n$/, "")}\n`);
  }
  return diffs;
}

function listOf(files: ChangedFile[]): string {
  const ignored = Map.groupBy(files.filter((file) => file.ignored), ({ path, change }) => {
    return `${change} under ${path.includes("/") ? path.split("/")[0] : "."}/`;
  });
  const ignoredLines = [...ignored].flatMap(([where, group]) =>
    group.length > LISTED_IGNORED ? `${count(group.length, "file")} ${where}` : group.map(lineOf)
  );
  return [
    ...files.filter((file) => !file.ignored).map(lineOf),
    ...ignoredLines.map((line) => `${line} [ignored by git]`),
  ].join("\n");
}

function lineOf(file: ChangedFile): string {
  const { path, change, from, diff } = file;
  if (from) return `moved, unchanged: ${from} -> ${path}`;
  if (isOpaque(file)) return `${change}: ${path} (no diff can show its content)`;
  const lines = diff.slice(diff.indexOf("\n@@")).split("\n");
  const starting = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return `${change}: ${path} (+${starting("+")} -${starting("-")} lines)`;
}
