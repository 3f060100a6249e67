import type { Role } from "../../config/settings.ts";
import type { PromptNode } from "../../protocol/plan.ts";

export interface Brief {
  node: PromptNode;
  attempt: number;
  role: Role;
  tools: string[];
  text: string;
  /** The task without its surroundings, where nothing came with it. They only distract from a sum. */
  question?: string;
}

export interface Ending {
  /** The last step taken. */
  key: string;
  /** The answer or, with an error, the partial result. */
  output: string;
  error?: string;
  badInput?: boolean;
}

/** One model's try at a prompt node. */
export interface Attempt {
  /** A stranger's text has come into it. */
  untrusted: boolean;
  acted: boolean;
  /** Each call has the whole of the node's limits, so that a resumed run can go on where this one stopped. */
  proceed(): Promise<Ending>;
}

export function attemptKey({ node, attempt }: Brief): string {
  return `node/${node.id}/attempt/${attempt}`;
}

export function turnKey(brief: Brief, turn: number): string {
  return `${attemptKey(brief)}/turn/${turn}`;
}
