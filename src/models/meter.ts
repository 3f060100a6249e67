import type { Clock } from "../base/wait.ts";
import type { Account, Charge, Reservation } from "../protocol/cost.ts";
import {
  type Completion,
  type Model,
  ModelError,
  type ModelInfo,
  type ModelProgress,
  type ModelRequest,
  type ReportedUsage,
} from "./model.ts";
import { imagesOf } from "./pictures.ts";
import { costUsd, imageTokens, worstCostUsd } from "./prices.ts";
import { countTokens, overestimateTokens } from "./tokens.ts";

/** With a lower output limit, a model that thinks may never get to its answer. */
const MIN_OUTPUT_TOKENS = 2_000;
/** How fast a hosted model may be thinking while it shows nothing. */
const UNSEEN_TOKENS_PER_SECOND = 200;

export interface ReservedCall {
  reservation: Reservation;
  /** The call's output limit, lowered to what is left. */
  maxTokens: number;
  /** Charges the counts that the server reported, or else a high guess from what it was seen to write. */
  settle(reported: ReportedUsage | undefined, writtenTokens: number): Promise<void>;
}

/** Sets money aside for a call of up to so many tokens. */
export async function reserveCall(
  info: ModelInfo,
  account: Account,
  { input, output }: { input: number; output: number },
  { clock, signal }: { clock: Clock; signal: AbortSignal },
): Promise<ReservedCall> {
  const least = Math.min(output, MIN_OUTPUT_TOKENS);
  const [minUsd, maxUsd] = [worstCostUsd(info, input, least), worstCostUsd(info, input, output)];
  const reservation = await account.reserve({ model: info.spec, minUsd, maxUsd }, signal);
  if (signal.aborted) {
    await reservation.release();
    throw signal.reason;
  }
  const share = reservation.usd >= maxUsd ? 1 : (reservation.usd - minUsd) / (maxUsd - minUsd);
  const maxTokens = least + Math.floor(share * (output - least));
  const startedAt = clock.now();

  function chargeFor(reported: ReportedUsage | undefined, writtenTokens: number): Charge {
    if (reported) {
      const { usd, ...usage } = reported;
      if (usd !== undefined && !info.local) return { usd, usage, estimated: false };
      return { usd: costUsd(info, usage), usage, estimated: info.priceEstimated };
    }
    const unseen = info.local ? 0 : Math.ceil((clock.now() - startedAt) / 1000 * UNSEEN_TOKENS_PER_SECOND);
    const usage = { input, output: Math.min(maxTokens, 2 * writtenTokens + unseen), cacheRead: 0, cacheWrite: 0 };
    return { usd: worstCostUsd(info, input, usage.output), usage, estimated: true };
  }

  return { reservation, maxTokens, settle: (reported, written) => reservation.settle(chargeFor(reported, written)) };
}

/** Reserves the most that a call can cost before it starts, and settles what it did cost, however it ends. */
export function withMeter(model: Model, account: Account, clock: Clock): Model {
  const { info } = model;

  async function complete(request: ModelRequest): Promise<Completion> {
    request.signal.throwIfAborted();
    const images = request.messages.flatMap(imagesOf);
    const input = overestimateTokens(request) + images.length * imageTokens(info);
    const size = { input, output: request.maxTokens ?? info.maxTokens };
    const { reservation, maxTokens, settle } = await reserveCall(info, account, size, {
      clock,
      signal: request.signal,
    });

    let streamed = "";
    const onProgress = (progress: ModelProgress): void => {
      if ("text" in progress) streamed += progress.text;
      request.onProgress?.(progress);
    };

    let completion: Completion;
    try {
      completion = await model.complete({ ...request, maxTokens, onProgress });
    } catch (error) {
      const { rejected, usage } = error instanceof ModelError ? error.options : {};
      await (rejected ? reservation.release() : settle(usage, countTokens(streamed)));
      throw error;
    }
    const { reply, usage } = completion;
    // The part that was dropped from a cut-off reply was still generated, and so it is billed.
    const written = reply.cutOff ? maxTokens : countTokens((streamed || reply.text) + JSON.stringify(reply.calls));
    await settle(usage, written);
    return completion;
  }

  return { info, complete };
}
