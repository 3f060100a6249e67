import { isWithin } from "../src/base/paths.ts";
import type { OuterRepository } from "./git/repository.ts";
import { type FolderGuard, GUARD_REASONS, guardFolder } from "./guard.ts";
import { type Folders, runRules } from "./layout.ts";
import { realPath } from "./paths.ts";
import { hide, restrict } from "./restrictions.ts";
import type { Rule } from "./rules.ts";
import type { Restriction, SandboxPolicy } from "./sandbox.ts";

const UNTRACKED = "it is outside the workspace. To let commands read it, add it to sandbox.read_paths.";

/** What the next command may touch: what the policy grants, less what is guarded and what is restricted. */
export class Reach {
  /** By their owner. */
  readonly restrictions = new Map<string, Restriction[]>();
  readonly #fixed: Rule[];
  readonly #guards: FolderGuard[];

  constructor(
    private readonly policy: SandboxPolicy,
    private readonly folders: Folders,
    private readonly outer?: OuterRepository,
  ) {
    this.#fixed = runRules(policy, folders);
    const beside = (policy.writePaths ?? []).flatMap((path) => realPath(path) ?? []);
    this.#guards = beside.map((folder) => guardFolder(policy, folder));
    if (policy.write) this.#guards.push(guardFolder(policy, policy.workspace, outer && [outer.commonFolder]));
  }

  granted(): Rule[] {
    return [...this.#outerRules(), ...this.#fixed];
  }

  rules(): Rule[] {
    return this.#narrowed(this.#guards.flatMap((guard) => guard.rules()));
  }

  /** Call before a command starts. Returns its rules. */
  begin(background?: boolean): Rule[] {
    return this.#narrowed(this.#guards.flatMap((guard) => guard.begin(background)));
  }

  /** Call when the command has ended. Returns a note for each thing that had to be set aside. */
  end(background?: boolean): string[] {
    return this.#guards.flatMap((guard) => guard.end(background));
  }

  accept(path: string): void {
    for (const guard of this.#guards) guard.accept(path);
  }

  #narrowed(guarded: Rule[]): Rule[] {
    const restrictions = [...this.restrictions.values()].flat();
    return restrict([...this.granted(), ...guarded], restrictions, this.policy.workspace, this.folders);
  }

  #outerRules(): Rule[] {
    if (!this.outer) return [];
    const { top, commonFolder, untracked } = this.outer;
    const isShown = (path: string): boolean =>
      this.#fixed.some((rule) => !rule.source && rule.access === "read" && isWithin(path, rule.path));
    const hidden = untracked.filter((path) => realPath(path) === path && !isShown(path));
    return [
      { path: top, access: "read" },
      ...hidden.map((path) => hide(path, UNTRACKED, this.folders)),
      this.policy.git && this.policy.write
        ? { path: commonFolder, access: "write" }
        : { path: commonFolder, access: "read", reason: GUARD_REASONS.repository },
    ];
  }
}
