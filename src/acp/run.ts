/** A run that an editor is watching. It can outlast a prompt: a question may be answered by the next one. */
import { messageOf } from "../base/errors.ts";
import type { Answer, Approval } from "../protocol/approval.ts";
import type { RunView } from "../protocol/run_view.ts";
import { answerApproval, cancelRun, type Watch } from "../service/runs.ts";
import type { Service } from "../service/service.ts";
import { answerOf, IN_WORDS, permissionRequest } from "./cards.ts";
import type { EditorLink } from "./editor.ts";
import { Transcript } from "./transcript.ts";

export class EditorRun {
  /** The question that the next prompt answers. */
  question?: Approval;
  readonly stopped: Promise<RunView>;
  #transcript?: Transcript;
  #view?: RunView;
  #paused = Promise.withResolvers<undefined>();
  /** Cards are asked one at a time. */
  #asking?: { id: string; withdraw: AbortController };
  #isCancelled = false;

  constructor(
    private readonly service: Service,
    private readonly editor: EditorLink,
    { earlierUsd, signal }: { earlierUsd: number; signal: AbortSignal },
    work: (watch: Watch) => Promise<RunView>,
  ) {
    this.stopped = work({
      attended: true,
      signal,
      onStart: (view) => {
        this.#view = view;
        this.#transcript = new Transcript(service, editor, view, earlierUsd);
        if (this.#isCancelled) this.cancel();
        this.#askNextCard();
      },
      onEntry: (entry) => {
        this.#transcript?.entry(entry);
        this.#askNextCard();
      },
      onOutput: (output) => this.#transcript?.output(output),
    }).finally(() => {
      this.question = undefined;
      this.#asking?.withdraw.abort();
      this.#transcript?.end();
    });
  }

  /** The view once the run has stopped, or nothing once it waits for an answer in words. */
  pause(): Promise<RunView | undefined> {
    return Promise.race([this.stopped, this.#paused.promise]);
  }

  async answerQuestion(answer: Answer): Promise<void> {
    const { question } = this;
    this.#paused = Promise.withResolvers();
    this.question = undefined;
    if (question) await answerApproval(this.service, this.#view!.id, question.id, answer);
  }

  cancel(): void {
    this.#isCancelled = true;
    if (this.#view?.status !== "running") return;
    cancelRun(this.service, this.#view.id).catch((error) => this.#transcript?.say(messageOf(error)));
  }

  #askNextCard(): void {
    const view = this.#view;
    if (!view || this.#asking && view.approvals.has(this.#asking.id)) return;
    // The last card may have been answered elsewhere, such as in the dashboard.
    this.#asking?.withdraw.abort();
    this.question = undefined;
    const [approval] = view.status === "running" && !this.#isCancelled ? view.approvals.values() : [];
    this.#asking = approval && { id: approval.id, withdraw: new AbortController() };
    if (approval) void this.#ask(approval, view, this.#asking!.withdraw.signal);
  }

  /** A card that gets no answer cancels the run, which can then be resumed. Nothing is taken for an approval. */
  async #ask(approval: Approval, view: RunView, withdrawn: AbortSignal): Promise<void> {
    const request = permissionRequest(approval, view);
    const { toolCallId } = request.toolCall;
    this.editor.send({ sessionUpdate: "tool_call", ...request.toolCall });
    let status: "completed" | "failed" = "failed";
    try {
      const choice = await this.editor.ask(request, withdrawn);
      if (withdrawn.aborted) return;
      if (choice === undefined) return this.cancel();
      if (choice === IN_WORDS.optionId && approval.card.kind === "question") {
        status = "completed";
        this.#transcript?.say(approval.card.question);
        this.question = approval;
        return;
      }
      const answer = answerOf(choice, approval, view);
      await answerApproval(this.service, view.id, approval.id, answer);
      if (answer.decision !== "skip") status = "completed";
    } catch (error) {
      if (withdrawn.aborted) return;
      this.#transcript?.say(`The card could not be answered: ${messageOf(error)}`);
      this.cancel();
    } finally {
      this.editor.send({ sessionUpdate: "tool_call_update", toolCallId, status });
      if (this.question) this.#paused.resolve(undefined);
    }
  }
}
