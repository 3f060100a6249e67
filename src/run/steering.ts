import { keys, type ModelKey } from "../protocol/keys.ts";
import type { Steps } from "./steps.ts";

/** Hands one conversation what the user has typed while the run works. */
export class Steering {
  #heard = 0;

  constructor(private readonly steps: Steps, private readonly node: string) {}

  /** The messages that come before the model's turn of that key, if there are any. */
  async before(turn: ModelKey): Promise<string | undefined> {
    const key = keys.messages(turn);
    let delivered = await this.steps.recall(key);
    // A turn that is in the journal must be rebuilt with just what it had then.
    if (!delivered && !this.steps.replaying && !this.steps.peek(turn)) {
      const texts = this.steps.view.messages.slice(this.#heard);
      if (texts.length === 0) return undefined;
      delivered = await this.steps.step(key, () => ({ type: "message.delivered", node: this.node, texts }));
    }
    this.#heard += delivered?.texts.length ?? 0;
    return delivered && addedByUser(delivered.texts);
  }
}

export function addedByUser(texts: string[]): string {
  return `The user adds: ${texts.join("\n")}`;
}
