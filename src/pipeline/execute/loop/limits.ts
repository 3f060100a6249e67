/** How much room a loop has. What the user set goes first. The rest depends on the model. */
import type { ModelSize } from "../../../protocol/events.ts";
import type { StepKey } from "../../../protocol/keys.ts";
import type { Run } from "../../../run/run.ts";
import type { Tool } from "../../../tools/tool.ts";

export type LoopLimits = Record<"steps" | "toolCalls" | "modelCalls", number>;

/** A tiny model that has not finished by then never will. */
const TINY: LoopLimits = { steps: 25, toolCalls: 50, modelCalls: 20 };
/** No budget would ever end the work of a free model. */
const FREE: LoopLimits = { steps: 1000, toolCalls: Infinity, modelCalls: Infinity };
const PAID: LoopLimits = { steps: Infinity, toolCalls: Infinity, modelCalls: Infinity };

const OUTPUT_CHARS = { least: 4000, most: 80_000, perPromptToken: 1.5 };
/** What a command prints is mostly noise, and has more tokens to a character than a source file has. */
const COMMAND_SHARE = 3 / 8;

/** The limits as they were when the step was taken, so that a resume with new ones does not change the past. */
export function limitsAt({ view, steps }: Run, model: ModelSize, step?: StepKey): LoopLimits {
  const defaults = model.size === "tiny" ? TINY : model.free ? FREE : PAID;
  let { steps: turns, toolCalls, modelCalls } = view.limits;
  for (const { maxSteps, maxToolCalls, maxModelCalls } of steps.resumesBefore(step)) {
    turns = maxSteps ?? turns;
    toolCalls = maxToolCalls ?? toolCalls;
    // Whoever asks for more steps means the calls that they take as well.
    modelCalls = maxModelCalls ?? (modelCalls && Math.max(modelCalls, maxSteps ?? 0));
  }
  return {
    steps: turns ?? defaults.steps,
    toolCalls: toolCalls ?? defaults.toolCalls,
    modelCalls: modelCalls ?? Math.max(defaults.modelCalls, turns ?? 0),
  };
}

/** The most of one call's output that the model is shown. */
export function outputCharsFor({ view }: Run, { size, promptTokens }: ModelSize, tool: Tool | undefined): number {
  const { least, most, perPromptToken } = OUTPUT_CHARS;
  const share = size === "tiny" ? 0 : tool?.effect === "execute" ? COMMAND_SHARE : 1;
  return view.limits.toolOutputChars ??
    Math.floor(Math.max(least, share * Math.min(most, perPromptToken * promptTokens)));
}
