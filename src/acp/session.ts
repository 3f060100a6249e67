/** An editor's session, which is a chat: each prompt is a run that follows the one before it. */
import type { ContentBlock, StopReason } from "@agentclientprotocol/sdk";
import { InputError } from "../base/errors.ts";
import { answerInWords } from "../protocol/describe_card.ts";
import type { RunRequest } from "../protocol/request.ts";
import { applyEntry, foldRun, type RunView, titleOf } from "../protocol/run_view.ts";
import { chatRequest, recentRuns } from "../service/chat.ts";
import { readEntries, viewRun } from "../service/history.ts";
import { answerApproval, resumeRun, startRun, type Watch } from "../service/runs.ts";
import type { Service } from "../service/service.ts";
import type { EditorLink } from "./editor.ts";
import { readPrompt } from "./prompt.ts";
import { EditorRun } from "./run.ts";
import { Transcript } from "./transcript.ts";

interface EditorSessionOptions {
  /** What each run is asked with, beside its task. */
  request: RunRequest;
  /** The editor's MCP servers that the settings lack. */
  unusedServers: string[];
  /** Interrupts the run that is under way. */
  signal: AbortSignal;
}

export class EditorSession {
  #run?: EditorRun;
  #turn?: { cancelled: boolean };

  constructor(
    private readonly service: Service,
    private readonly editor: EditorLink,
    private readonly options: EditorSessionOptions,
  ) {}

  async prompt(blocks: ContentBlock[]): Promise<StopReason> {
    if (this.#turn) throw new InputError("This session is still working on a prompt. Wait for it, or cancel it.");
    const prompt = readPrompt(blocks);
    const turn = this.#turn = { cancelled: false };
    try {
      this.#mentionUnusedServers();
      if (this.#run?.question) await this.#run.answerQuestion(answerInWords(prompt.task));
      else {
        // Its question may have been answered elsewhere, so that it is still at work.
        await this.idle();
        if (turn.cancelled) return "cancelled";
        this.#run = this.#start(prompt);
      }
      const view = await this.#run.pause();
      if (turn.cancelled || view?.status === "cancelled") return "cancelled";
      return view?.status === "budget" ? "max_turn_requests" : "end_turn";
    } finally {
      await this.editor.sent();
      this.#turn = undefined;
    }
  }

  cancel(): void {
    if (!this.#turn) return;
    this.#turn.cancelled = true;
    this.#run?.cancel();
  }

  async idle(): Promise<void> {
    await this.#run?.stopped.catch(() => {});
  }

  /** Sends the whole conversation again. Returns whether there is one. */
  async showHistory(): Promise<boolean> {
    const { service, editor } = this;
    const runs = this.#runs();
    for (const [index, run] of runs.entries()) {
      const entries = await readEntries(service, run.id);
      const view = foldRun(entries.slice(0, 1));
      const transcript = new Transcript(service, editor, view, costOf(runs.slice(0, index)));
      editor.say(titleOf(run), "user_message_chunk");
      for (const entry of entries.slice(1)) {
        applyEntry(view, entry);
        transcript.storedEntry(entry);
      }
      if (view.stop && !questionLeftOpen(view)) transcript.end();
      await editor.sent();
    }
    return runs.length > 0;
  }

  #start(prompt: ReturnType<typeof readPrompt>): EditorRun {
    const { service, editor, options: { request, signal } } = this;
    const runs = this.#runs();
    const last = runs.at(-1);
    const question = last && questionLeftOpen(last);
    async function work(watch: Watch): Promise<RunView> {
      if (!question) return startRun(service, chatRequest(service, editor.sessionId, { ...request, ...prompt }), watch);
      await answerApproval(service, last.id, question, answerInWords(prompt.task));
      return resumeRun(service, last.id, {}, watch);
    }
    return new EditorRun(service, editor, { earlierUsd: costOf(question ? runs.slice(0, -1) : runs), signal }, work);
  }

  /** Oldest first. */
  #runs(): RunView[] {
    const { service, editor: { sessionId } } = this;
    const runs = recentRuns(service, sessionId);
    for (let after; (after = runs[0]?.request.after);) {
      const earlier = viewRun(service, after);
      if (earlier.request.chat?.id !== sessionId) break;
      runs.unshift(earlier);
    }
    return runs;
  }

  /** A project's editor settings can name any program, so only the user's own settings start a server. */
  #mentionUnusedServers(): void {
    const names = this.options.unusedServers.splice(0).join(", ");
    const note =
      `The editor's MCP servers (${names}) are not used. Add those that you want with \`agentcore mcp add\`.`;
    if (names) this.editor.say(`${note}\n\n`, "agent_message_chunk");
  }
}

/** The id of a question that the run was waiting on when the editor closed. */
function questionLeftOpen({ status, approvals, undone }: RunView): string | undefined {
  if (undone || status !== "interrupted" && status !== "waiting") return undefined;
  return [...approvals.values()].find(({ card }) => card.kind === "question")?.id;
}

function costOf(runs: RunView[]): number {
  return runs.reduce((sum, run) => sum + run.costUsd, 0);
}
