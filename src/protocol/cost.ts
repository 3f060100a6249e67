import * as z from "zod";

/** Tokens of one model call. Each token is in exactly one count, so `input` leaves out the cached ones. */
export const Usage = z.object({ input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() });
export type Usage = z.infer<typeof Usage>;

export const Charge = z.object({
  usd: z.number(),
  usage: Usage,
  /** The price or the token counts are a high guess, because the provider did not give them. */
  estimated: z.boolean(),
});
export type Charge = z.infer<typeof Charge>;

/** Money set aside for one model call. It ends with exactly one of `settle` and `release`. */
export interface Reservation {
  usd: number;
  settle(charge: Charge): Promise<void>;
  /** For a request that the provider never took, and so never bills. */
  release(): Promise<void>;
}

export interface ReservationRequest {
  model: string;
  minUsd: number;
  maxUsd: number;
}

/** Where model calls get their money. */
export interface Account {
  /**
   * Sets aside as much of `maxUsd` as the caps allow. Waits while only other reservations are in the way, and throws
   * `BudgetError` when even `minUsd` cannot fit.
   */
  reserve(request: ReservationRequest, signal: AbortSignal): Promise<Reservation>;
}
