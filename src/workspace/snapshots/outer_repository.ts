/**
 * A subfolder of a repository, a linked work tree and a submodule keep their history outside the workspace. A run that
 * may write it gets snapshots of that folder too. Such a pair has the id "WORKSPACE+REPOSITORY", and users see ".git".
 */

import { join, relative } from "node:path";
import { InputError } from "../../base/errors.ts";
import type { Omission } from "../../protocol/approval.ts";
import type { Snapshots } from "./folder_snapshots.ts";
import { isUnder } from "./entry.ts";
import { isInGit } from "./history.ts";
import type { Reverted } from "./revert.ts";
import { partsOf, type WriteSpan } from "./store.ts";

const GIT = ".git";

interface GitFolder {
  folder: string;
  snapshots: Snapshots;
}

export function withOuterRepository(own: Snapshots, root: string, find: () => GitFolder | undefined): Snapshots {
  let found: GitFolder | undefined;
  function outer(): GitFolder {
    found ??= find();
    if (found) return found;
    throw new InputError(`The run could write the repository that ${root} belonged to, and that is no longer there.`);
  }
  const fromRoot = <T extends Omission>(list: T[]): T[] =>
    list.map((one) => ({ ...one, path: relative(root, join(outer().folder, one.path)) }));
  const hasChanged = async (spans: WriteSpan[], paths?: string[]): Promise<boolean> =>
    outerSpans(spans, paths).length > 0 && (await outer().snapshots.changes(outerSpans(spans))).length > 0;

  return {
    ...own,
    async take(options = {}) {
      const taken = await own.take(options);
      if (options.git) found ??= find();
      if (!options.git || !found) return taken;
      const { id, unprotected } = await found.snapshots.take({ ...options, byRun: false });
      return { ...taken, id: `${taken.id}+${id}`, unprotected: [...taken.unprotected, ...fromRoot(unprotected)] };
    },
    rest() {
      own.rest();
      found?.snapshots.rest();
    },
    async changes(spans, paths) {
      const changes = await own.changes(workspaceSpans(spans), paths);
      if (changes.some(({ path }) => isInGit(path)) || !await hasChanged(spans, paths)) return changes;
      return [{ path: GIT, change: "modified", kind: "folder" }, ...changes];
    },
    async patch(spans, paths) {
      const note = await hasChanged(spans, paths) ? `The repository in ${outer().folder} changed\n` : "";
      return note + await own.patch(workspaceSpans(spans), paths);
    },
    touched: async (spans) => [...await own.touched(workspaceSpans(spans)), ...await hasChanged(spans) ? [GIT] : []],
    madeBy: (spans, snapshot) => own.madeBy(workspaceSpans(spans), snapshot),
    async revert(spans, options = {}) {
      const history = outerSpans(spans, options.paths);
      if (history.length === 0) return await own.revert(workspaceSpans(spans), options);
      const { force, record } = options;
      // Each revert runs inside the one before. So both check for conflicts first, and neither ends before the record.
      let first!: Reverted;
      let span!: WriteSpan;
      const second = await outer().snapshots.revert(history, {
        force,
        async around(restoreOuter) {
          first = await own.revert(workspaceSpans(spans), {
            ...options,
            async record(part) {
              const { before, after } = await restoreOuter();
              span = { before: `${part.before}+${before}`, after: `${part.after}+${after}` };
              await record?.(span);
            },
          });
        },
      });
      return {
        span,
        unrestorable: [...first.unrestorable, ...fromRoot(second.unrestorable)],
        unsure: [...first.unsure, ...fromRoot(second.unsure)],
      };
    },
  };
}

function workspaceSpans(spans: WriteSpan[]): WriteSpan[] {
  return spans.map((span) => ({ ...span, before: partsOf(span.before)[0]!, after: partsOf(span.after)[0]! }));
}

function outerSpans(spans: WriteSpan[], paths?: string[]): WriteSpan[] {
  if (paths && !paths.some((named) => isUnder(GIT, named))) return [];
  return spans.flatMap((span) => {
    const [before, after] = [partsOf(span.before)[1], partsOf(span.after)[1]];
    return before && after && before !== after ? [{ ...span, before, after }] : [];
  });
}
