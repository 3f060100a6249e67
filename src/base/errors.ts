/** Failures, sorted by who can act on them. Anything else that is thrown is a bug. */

/** The user can act: wrong usage, input or settings. The message names the place or the remedy. */
export class InputError extends Error {
  override name = "InputError";
}

/** There is no such run, job or user, or it is not this user's to see. */
export class NotFoundError extends InputError {
  override name = "NotFoundError";
}

/** The user's role does not allow it. */
export class ForbiddenError extends InputError {
  override name = "ForbiddenError";
}

export class RateLimitError extends InputError {
  override name = "RateLimitError";
}

/** A model call does not fit under a cap. The message names the cap and how to raise it. */
export class BudgetError extends Error {
  override name = "BudgetError";
  /** How far the work has come, if what was left paid for a model to say. */
  report?: string;

  /** `run` is the run whose budget was reached. It is absent for a daily or monthly cap. */
  constructor(message: string, readonly run?: string) {
    super(message);
  }
}

/** The caller of a tool can act. It becomes a failed tool result. */
export class ToolError extends Error {
  override name = "ToolError";
}

/** A tool call that a rule forbids, so trying again cannot help. */
export class DeniedError extends ToolError {
  override name = "DeniedError";
}

/** A call that ended halfway, as by a time limit or a dropped connection. It may have done its work all the same. */
export class CutShortError extends ToolError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
