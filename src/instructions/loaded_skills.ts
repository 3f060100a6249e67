import { basename } from "node:path";
import { countTokens } from "../models/tokens.ts";
import type { ModelSize, ToolResult } from "../protocol/events.ts";
import { SKILL_FILE } from "./skills.ts";

/** More than this share of a prompt would leave a compaction nothing to free. */
const KEPT_SHARE = 0.25;

/** The skills that one conversation has read. They stay word for word when its old turns are summarised. */
export class LoadedSkills {
  readonly #kept = new Set<string>();
  #tokensLeft: number;

  constructor({ promptTokens }: ModelSize) {
    this.#tokensLeft = KEPT_SHARE * promptTokens;
  }

  /** What to keep of a result that the model was `shown`, if it is a skill that is not kept yet. */
  keep({ saw, untrusted }: ToolResult, shown: string): string | undefined {
    if (!saw?.lines || untrusted || basename(saw.path) !== SKILL_FILE) return undefined;
    const id = `${saw.digest} ${saw.lines.first} ${saw.lines.last}`;
    if (this.#kept.has(id)) return undefined;
    this.#kept.add(id);
    const tokens = countTokens(shown);
    if (tokens > this.#tokensLeft) return "You read a skill that is too long to keep. Read it again if you need it.";
    this.#tokensLeft -= tokens;
    return `You read this skill:\n${shown}`;
  }
}
