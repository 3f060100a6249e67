/** The one place where a failure becomes a status. */
import { ForbiddenError, InputError, NotFoundError, RateLimitError } from "../base/errors.ts";
import { ConflictError } from "../service/errors.ts";

/** A refusal that only HTTP has, or one that can name the field at fault. */
export class HttpError extends InputError {
  override name = "HttpError";

  constructor(readonly status: number, message: string, readonly field?: string) {
    super(message);
  }
}

export const HEADERS: Record<number, HeadersInit> = {
  401: { "www-authenticate": "Bearer" },
  429: { "retry-after": "1" },
};

export function statusOf(error: InputError): number {
  if (error instanceof HttpError) return error.status;
  if (error instanceof NotFoundError) return 404;
  if (error instanceof ForbiddenError) return 403;
  if (error instanceof RateLimitError) return 429;
  if (error instanceof ConflictError) return 409;
  return 400;
}

/** Blames `field` for any bad input that `work` finds. */
export async function inField<T>(field: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof InputError ? new HttpError(statusOf(error), error.message, field) : error;
  }
}
