import type { Omission } from "../protocol/approval.ts";
import { InputError } from "../protocol/errors.ts";
import type { FileChange } from "../protocol/events.ts";

/** A period in which a run was writing, between two snapshots. What changes between spans is the user's. */
export interface Span {
  before: string;
  after: string;
  /** When the run was killed, if `after` was taken much later. What changed from then on is the user's too. */
  untilMs?: number;
}

export interface Change extends FileChange {
  kind: "file" | "link" | "folder";
  /** Set for a folder with nothing in it. */
  empty?: true;
}

export interface Snapshots {
  /** Records the workspace. The same tree gives the same id. */
  take(signal?: AbortSignal): Promise<{ id: string; omitted: Omission[] }>;
  /** What `take` would omit. Stores nothing. */
  survey(): Promise<Omission[]>;
  /** The net change of the spans, which are in time order, sorted by path. */
  changes(spans: Span[]): Promise<Change[]>;
  /** The same as a unified diff. */
  patch(spans: Span[]): Promise<string>;
  /**
   * Restores what the spans changed, and returns a span that can be reverted in turn. Changing nothing, it throws
   * `ConflictError` if that would overwrite the user's work, and `InputError` if a snapshot or a content is missing.
   */
  revert(spans: Span[], options?: { force?: boolean }): Promise<{ span: Span; unrestorable: Omission[] }>;
  /** Drops old snapshots, of every workspace, and the contents that only they held. Does real work once a day. */
  prune(nowMs: number): Promise<void>;
}

const MAX_NAMED_PATHS = 20;

export class ConflictError extends InputError {
  override name = "ConflictError";

  constructor(readonly paths: string[]) {
    const named = paths.slice(0, MAX_NAMED_PATHS).map((path) => JSON.stringify(path)).join(", ");
    const more = paths.length > MAX_NAMED_PATHS ? ` and ${paths.length - MAX_NAMED_PATHS} more` : "";
    super(`Nothing was restored, because it would overwrite later changes to ${named}${more}. --force overrides this.`);
  }
}
