import type { Account } from "../protocol/cost.ts";
import type { Clock } from "../base/wait.ts";
import { withConstrainedCalls } from "./constrained_calls.ts";
import { withMeter } from "./meter.ts";
import { type Completion, type Model, ModelError, type ModelRequest } from "./model.ts";
import { withNormalising } from "./normalise.ts";
import { withoutImages } from "./pictures.ts";
import { withPortableTools } from "./portable_tools.ts";
import { retrying } from "./retry.ts";

/** Adds metering, normalising and retries. The meter is innermost, so that it sees every attempt and bad reply. */
export function wrapModel(model: Model, account: Account, clock: Clock, { aids = true } = {}): Model {
  const { info } = model;
  const metered = withMeter(model, account, clock);
  const tuned: Model = { info, complete: (request) => metered.complete({ ...request, mayRepeat: info.tiny }) };
  const aided = info.tools && !info.tiny ? tuned : withConstrainedCalls(tuned);
  const adapted = withPortableTools(withNormalising(aids ? aided : metered, { rewrite: aids }));

  async function complete(request: ModelRequest): Promise<Completion> {
    const messages = info.sees ? request.messages : withoutImages(request.messages);
    try {
      return await retrying(() => adapted.complete({ ...request, messages }), clock, request);
    } catch (error) {
      // The window was only our guess. Later prompts of the run are fitted to the true one.
      const window = error instanceof ModelError ? error.options.contextWindow : undefined;
      if (window && window < info.contextWindow) {
        info.contextWindow = window;
        info.maxTokens = Math.min(info.maxTokens, Math.floor(window / 4));
      }
      throw error;
    }
  }

  return { info, complete };
}
