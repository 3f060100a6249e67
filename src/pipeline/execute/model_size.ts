import type { Role } from "../../config/settings.ts";
import type { ModelInfo } from "../../models/model.ts";
import type { ModelSize } from "../../protocol/events.ts";
import { keys } from "../../protocol/keys.ts";
import type { PromptNode } from "../../protocol/plan.ts";
import { modelIfUp } from "../../run/ask_model.ts";
import type { Run } from "../../run/run.ts";

/** With less room than this, a long prompt and its tools would leave too little for the work. */
const CAPABLE_WINDOW = 16_000;
/** For a recording that has no such step, and for a model whose server is down. */
const UNKNOWN: ModelSize = { size: "small", promptTokens: 24_000, free: true, thinks: false };

/** The size of the model that makes this attempt at the node. It is a step, so that a resume keeps the same prompt. */
export async function modelSizeFor(
  run: Run,
  node: Pick<PromptNode, "id" | "profile">,
  attempt: number,
  role: Role,
): Promise<ModelSize> {
  const key = keys.size(node.id, attempt);
  const recorded = await run.steps.recall(key);
  if (recorded || run.steps.replaying) return recorded ?? UNKNOWN;
  const model = await modelIfUp(run, role, node);
  if (!model) return UNKNOWN;
  return run.steps.step(key, () => ({ type: "model.sized", node: node.id, ...sizeOf(model.info) }));
}

function sizeOf({ tiny, small, tools, thinks, contextWindow, maxTokens, price }: ModelInfo): ModelSize {
  return {
    size: tiny ? "tiny" : small || !tools || contextWindow < CAPABLE_WINDOW ? "small" : "capable",
    promptTokens: contextWindow - maxTokens,
    free: price.input === 0 && price.output === 0,
    thinks,
  };
}
