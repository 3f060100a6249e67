/** What surrounds a call that may write: a snapshot on each side, and the rule that what has no copy is not changed. */
import { basename, dirname, join, relative } from "node:path";
import type { Restriction } from "../../../sandbox/sandbox.ts";
import { DeniedError } from "../../base/errors.ts";
import type { Omission } from "../../protocol/approval.ts";
import type { ToolResult } from "../../protocol/events.ts";
import type { ApprovalKey } from "../../protocol/keys.ts";
import { mayWrite, type Tool } from "../../tools/tool.ts";
import { isUnder, ROOT } from "../../workspace/snapshots/entry.ts";
import type { Unprotected } from "../../workspace/snapshots/unprotected.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Run } from "../run.ts";
import { hasBackgroundCommand, sandboxOf } from "../sandbox.ts";

/** The system's words for a write that the sandbox stopped. Removing or renaming a mounted file gives the first. */
const BUSY = /resource busy|\bEBUSY\b/i;
const READ_ONLY = /read-only file system|operation not permitted|\b(EROFS|EPERM)\b/i;
const MAX_PATHS_ON_CARD = 50;

/** A child writes within the lease and the spans of the run at the top, which also holds the answers to its cards. */
export function topRun(run: Run): Run {
  return run.control.parent ? topRun(run.control.parent) : run;
}

/** The paths that the run must not change now, as of its latest snapshot. */
export async function lockedPaths(run: Run): Promise<Unprotected[]> {
  const { spans, steps } = topRun(run);
  const unprotected = await spans.unprotected();
  if (unprotected.length === 0) return [];
  const allowed = steps.ofType("approval.answered").flatMap(({ id, decision }) => {
    const card = decision === "approve" && steps.taken(id as ApprovalKey)?.card;
    return card && card.kind === "no-copy" ? card.omitted : [];
  });
  return unprotected.filter(({ path }) => !allowed.some((one) => isUnder(path, one.path)));
}

export function asRestrictions(locked: Omission[], root: string): Restriction[] {
  return locked.map(({ path, reason }) => ({ path: join(root, path), access: "read", reason: refusal(reason) }));
}

function refusal(reason: string): string {
  return `undo could not take the change back (${reason}). Only a person can allow it.`;
}

export class Writing implements AsyncDisposable {
  #begun = false;
  #locked: Unprotected[] = [];
  #refused: Omission[] = [];

  constructor(private readonly run: Run, private readonly tool: Tool) {}

  async begin(): Promise<void> {
    const { run, tool } = this;
    // The calls that a model makes inside this one have spans of their own, and the time between them is the user's.
    if (!mayWrite(tool) || !run.planned.grant.write || tool.runsPrompt) return;
    await topRun(run).spans.begin({ git: run.planned.grant.git, goesOn: () => hasBackgroundCommand(run) });
    this.#begun = true;
    this.#locked = await lockedPaths(run);
    const restrictions = asRestrictions(this.#locked, (await run.workspace()).root);
    // A command keeps the rules that it started with, so one in the background could still change a newly locked file.
    for (let one: Run | undefined = run; one; one = one.control.parent) {
      if (hasBackgroundCommand(one)) await (await sandboxOf(one)).stopUnrestricted(restrictions);
    }
    if (tool.effect === "execute") (await sandboxOf(run)).restrict("undo", restrictions);
  }

  /** The same rule for the tools that write without the sandbox. */
  confine(workspace: Workspace): Workspace {
    const resolve: Workspace["resolve"] = async (given, access) => {
      const real = await workspace.resolve(given, access);
      if (access === "read") return real;
      const target = relative(workspace.root, real) || ROOT;
      const hit = this.#locked.filter(({ path, fromCommands }) =>
        fromCommands === "writes" ? false : isUnder(path, target) || (!fromCommands && isUnder(target, path))
      );
      if (!hit[0]) return real;
      this.#refused.push(...hit);
      throw new DeniedError(`Cannot ${access} ${JSON.stringify(given)}: ${refusal(hit[0].reason)}`);
    };
    return { ...workspace, resolve };
  }

  /** The locked paths that the call tried to change, which a person may then allow. */
  refused({ output, stderr = "" }: Pick<ToolResult, "output" | "stderr">): Omission[] {
    const isCommand = this.tool.effect === "execute" && this.#locked.length > 0;
    const paths = isCommand ? namedInErrors(this.#locked, `${stderr}\n${output}`) : this.#refused;
    const shown = paths.map(({ path, reason }) => (
      { path: paths.length > MAX_PATHS_ON_CARD ? path.split("/")[0]! : path, reason }
    ));
    return [...new Map(shown.map((one) => [one.path, one])).values()];
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#begun) await topRun(this.run).spans.end();
  }
}

/** An error names the file, or else a folder above it. A wrong guess costs a card, and never a file. */
function namedInErrors(locked: Unprotected[], text: string): Unprotected[] {
  const errors = text.split("\n").filter((line) => BUSY.test(line) || READ_ONLY.test(line)).join("\n");
  if (!errors) return [];
  const isNamed = (name: string): boolean =>
    errors.includes(name) && new RegExp(`(?<![\\w.-])${RegExp.escape(name)}(?![\\w.-])`).test(errors);
  const files = locked.filter(({ path }) => isNamed(basename(path)));
  if (files.length > 0) return files;
  const inFolders = locked.filter(({ path }) => path === ROOT || dirname(path).split("/").some(isNamed));
  return inFolders.length === 0 && BUSY.test(errors) ? locked : inFolders;
}
