/** How a model works on a prompt node. The usual way is the loop; small_models/ adjusts that or replaces it. */
import type { Role } from "../config/settings.ts";
import type { Aids } from "../protocol/aids.ts";
import type { ToolCall, ToolSpec } from "../protocol/conversation.ts";
import type { ModelResult, ModelSize } from "../protocol/events.ts";
import type { ModelKey } from "../protocol/keys.ts";
import type { PromptNode } from "../protocol/plan.ts";
import type { Question } from "./ask_model.ts";
import type { StepFailure } from "./retries.ts";

/** What one model is to do. */
export interface Assignment {
  node: PromptNode;
  /** 1, or 2 once the node has been escalated. */
  attempt: number;
  role: Role;
  model: ModelSize;
  tools: string[];
  /** Tools outside the grant that it may ask for, since each call of one gets a card. */
  onApproval: string[];
  /** The conversation of the runs that this one follows comes before `text`. */
  follows: boolean;
  /** The first message: the context, then the task. */
  text: string;
  /** The task alone, if nothing came with it. The context only distracts a small model from a sum. */
  question?: string;
}

/** `output` is the answer or, after a failure, the partial result. No other model takes over after a `final` one. */
export type AttemptResult = { output: string; final?: boolean } & Partial<StepFailure>;

/** One model's try at a prompt node. */
export interface Attempt {
  /** Untrusted text has come into it. */
  readonly untrusted: boolean;
  /** It has done more than read and think. */
  readonly acted: boolean;
  /** Each call has the whole of the node's limits, so that a resumed run can go on where this one stopped. */
  work(): Promise<AttemptResult>;
}

export interface Review {
  answer: string;
  /** What is wrong with the answer. */
  fault?: string;
  /** What to tell the model about the fault, while it has tries left. */
  feedback?: string;
}

/** The parts of the loop that can be replaced. */
export interface Method {
  /** In place of the loop's own system prompt. */
  system?: string;
  opening: string;
  offer: Offer;
  /** How long output is cut for the model, and whether it is given a file with the rest. */
  output: Pick<Aids, "summaryLines" | "keepOutput">;
  /** Gets the model's next turn, with at most `callsLeft` model calls. */
  ask(question: Question & { node: string }, callsLeft: number): Promise<ModelResult & { modelCalls: number }>;
  /** Each `work` gets a new one, so that a resume has all its tries again. */
  newReviewer(): Reviewer;
}

export interface Reviewer {
  /** `refused` says that the user has refused a call. */
  review(turn: ModelKey, answer: string, refused: boolean): Promise<Review>;
}

/** The tools that a model is shown. */
export interface Offer {
  specs: ToolSpec[];
  /** Gives the call for the gate or, with `answer`, one that the offer has answered itself. */
  resolve(call: ToolCall): ToolCall & { answer?: string };
}
