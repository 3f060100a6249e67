import type { EventOf } from "../../protocol/events.ts";
import type { Steps } from "../../store/steps.ts";

/** Hands one conversation what the user has typed while the run works. */
export class Steering {
  #heard = 0;

  constructor(private readonly steps: Steps, private readonly node: string) {}

  /** The messages that come before the model's turn of that key, if there are any. */
  async before(turnKey: string): Promise<string | undefined> {
    const key = `${turnKey}/messages`;
    let delivered = await this.steps.recall<EventOf<"message.delivered">>(key);
    // A turn that is in the journal must be rebuilt with just what it had then.
    if (!delivered && !this.steps.replaying && !this.steps.peek(turnKey)) {
      const texts = this.steps.view.messages.slice(this.#heard);
      if (texts.length === 0) return undefined;
      delivered = await this.steps.step(key, () => ({ type: "message.delivered", node: this.node, texts }));
    }
    this.#heard += delivered?.texts.length ?? 0;
    return delivered && `The user adds: ${delivered.texts.join("\n")}`;
  }
}
