import { BudgetError } from "../../../base/errors.ts";
import { earlierRuns } from "../../../context/earlier_runs.ts";
import type { LoadedSkills } from "../../../instructions/loaded_skills.ts";
import type { ModelResult } from "../../../protocol/events.ts";
import { keys, type ModelKey } from "../../../protocol/keys.ts";
import { askModel, type Question, userMessage } from "../../../run/ask_model.ts";
import type { KeptMessage } from "../../../run/fit_messages.ts";
import type { Assignment, Method } from "../../../run/method.ts";
import type { Run } from "../../../run/run.ts";
import { Steering } from "../../../run/steering.ts";
import CAPABLE_PROMPT from "./capable_prompt.txt" with { type: "text" };
import { compacted, compactionBefore } from "./compaction.ts";
import type { LoopGuard } from "./guard.ts";
import { historyOf } from "./history.ts";
import { Messages } from "./messages.ts";
import SMALL_PROMPT from "./small_prompt.txt" with { type: "text" };
import { reportAtBudget } from "./summary.ts";

/** When a provider says that the prompt is too long, the window is taken to be this share of that prompt. */
const OVERFLOW = { share: 0.7, tries: 3 };

/**
 * The messages of one attempt. They are only added to, which Claude requires and every cache rewards, until they near
 * the window and are compacted.
 */
export class Conversation {
  readonly node: string;
  readonly #system: string;
  readonly #steering: Steering;
  #messages: Messages;
  #promptTokens: number;
  /** What has been said since the model's last turn. A replay has compared the rest already. */
  #news: string[] = [];
  #turns = 0;

  constructor(
    private readonly run: Run,
    private readonly assignment: Assignment,
    private readonly method: Method,
    private readonly skills: LoadedSkills,
  ) {
    this.node = assignment.node.id;
    this.#system = method.system ?? (assignment.model.size === "capable" ? CAPABLE_PROMPT : SMALL_PROMPT);
    this.#steering = new Steering(run.steps, this.node);
    this.#messages = this.#listOf([]);
    this.#promptTokens = assignment.model.promptTokens;
  }

  /** Call it before the first turn, and again before going on after a failure. */
  async begin(): Promise<void> {
    const { run, assignment: { model, follows } } = this;
    if (this.#messages.list.length === 0) {
      // A replay calls no model, so it needs no other run's journal.
      if (follows && !run.steps.replaying) {
        this.#messages = this.#listOf(historyOf(run, await earlierRuns(run), model, this.skills));
      }
      this.#tellForGood(this.method.opening);
    }
    await this.hearUser();
  }

  /** Gets the model's next turn, and adds it. */
  async ask(guard: LoopGuard): Promise<ModelResult & { key: ModelKey }> {
    for (let overflows = 0;; overflows++) {
      const key = this.#keyOf(++this.#turns);
      const result = await this.#turn(key, guard).catch(async (error) => {
        if (error instanceof BudgetError) await reportAtBudget(this.run, this.#question(key), error);
        throw error;
      });
      if (result.problem !== "overflow" || overflows === OVERFLOW.tries || !this.#canShrink(key)) {
        return { ...result, key };
      }
      this.#promptTokens = Math.floor(OVERFLOW.share * Math.min(this.#promptTokens, this.#messages.tokens));
    }
  }

  /** Asks something that does not become a part of the conversation. */
  askAside(key: ModelKey, text: string): Promise<ModelResult> {
    const messages = [...this.#messages.list, userMessage(this.run, text)];
    return askModel(this.run, { ...this.#question(key), messages });
  }

  add(message: KeptMessage): void {
    this.#messages.add(message);
    this.#news.push(message.text);
  }

  tell(text: string): void {
    this.add(userMessage(this.run, text));
  }

  /** Adds what the user has typed meanwhile. Returns whether there was anything. */
  async hearUser(): Promise<boolean> {
    const text = await this.#steering.before(this.#keyOf(this.#turns + 1));
    if (text) this.#tellForGood(text);
    return text !== undefined;
  }

  async #turn(key: ModelKey, guard: LoopGuard): Promise<ModelResult> {
    const asked = this.#turns === 1 && this.run.options.compact === true;
    const size = { tokens: this.#messages.tokens, most: this.#promptTokens, asked };
    const compaction = await compactionBefore(this.run, this.#question(key), size);
    if (compaction) this.#messages = this.#listOf(compacted(this.#messages.list, compaction, size.most));

    const result = await this.method.ask(this.#question(key), guard.modelCallsLeft(key));
    guard.countModelCalls(result.modelCalls);
    if (!result.reply) return result;
    // Thinking is signed against all that came before it. That differs in a run which an older version began.
    const raw = result.prefix === this.#messages.digest ? result.reply.raw : undefined;
    this.#news = [];
    this.add({ role: "assistant", ...result.reply, raw });
    return result;
  }

  #canShrink(turn: ModelKey): boolean {
    const { steps } = this.run;
    // A replay has none of the earlier runs' turns, so it goes by what the recording did next.
    if (steps.replaying) {
      return steps.peek(this.#keyOf(this.#turns + 1)) !== undefined && !steps.resumedAfter(turn, "failed");
    }
    return this.#messages.list.some(({ role }) => role === "assistant");
  }

  #tellForGood(text: string): void {
    const message = userMessage(this.run, text);
    this.add({ ...message, keep: message.text });
  }

  #question(key: ModelKey): Question & { node: string } {
    return {
      key,
      role: this.assignment.role,
      stage: "execute",
      node: this.node,
      profile: this.assignment.node.profile,
      system: this.#system,
      messages: this.#messages.list,
      tools: this.method.offer.specs,
      prefix: this.#messages.digest,
      fingerprint: this.run.fingerprint([this.#system, this.#news]),
    };
  }

  #listOf(messages: KeptMessage[]): Messages {
    return new Messages(this.run, this.#system, this.method.offer.specs, messages);
  }

  #keyOf(turn: number): ModelKey {
    return keys.turn(this.node, this.assignment.attempt, turn);
  }
}
