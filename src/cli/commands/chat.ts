import { decodeText } from "../../config/load.ts";
import { checkSize } from "../../config/text_file.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { count } from "../../protocol/text.ts";
import { chatRequest, newChat, recentRuns, resolveChat } from "../../service/chat.ts";
import { resumeRun } from "../../service/control.ts";
import { failedForNoModel } from "../../service/models.ts";
import { checkConsent, startRun } from "../../service/start.ts";
import type { ChatPrompt } from "../../../tui/chat.ts";
import { EXIT, exitStatusOf, type Invocation } from "../invocation.ts";
import { toned } from "../output.ts";
import { isInteractive, present, printOutcome } from "../present.ts";
import { offerPull } from "../pull.ts";
import { interruption, type Terminal } from "../terminal.ts";
import { requestOf, type RunFlags } from "./run.ts";

const NEWLINE = 10;

/** A person who leaves has not failed. A script gets the status of the last task that was not done. */
export default async function chat(invocation: Invocation<RunFlags & { continue?: string | true }>): Promise<number> {
  const { terminal, flags } = invocation;
  const service = await invocation.service();
  const request = requestOf(invocation);
  await checkConsent(service, request);
  let id = flags.continue === undefined
    ? newChat()
    : resolveChat(service, flags.continue === true ? "last" : flags.continue);

  using stop = interruption();
  const prompt = isInteractive(terminal, flags)
    ? new (await import("../../../tui/chat.ts")).ChatPrompt(service, stop, !terminal.env.NO_COLOR)
    : undefined;
  const earlier = recentRuns(service, id);
  if (earlier.length > 0) {
    terminal.err.line(toned("quiet", `Chat ${id} goes on from ${count(earlier.length, "task")}.`));
  }
  prompt?.recap(earlier);

  const read = readerOf(terminal, stop.signal, prompt);
  let status: number = EXIT.done;
  for (let task; !stop.signal.aborted && (task = await read()) !== undefined && task !== "/exit";) {
    if (task === "/new") {
      id = newChat();
      terminal.err.line(toned("quiet", "This is a new chat. The earlier tasks are no longer its context."));
    } else if (task) {
      const next = chatRequest(service, id, { ...request, task });
      let view: RunView = await present(invocation, (watch) => startRun(service, next, watch), prompt?.draft);
      if (failedForNoModel(view) && await offerPull(terminal, service)) {
        view = await present(invocation, (watch) => resumeRun(service, view.id, {}, watch), prompt?.draft);
      }
      await printOutcome(invocation, view);
      if (view.status === "interrupted" && !stop.signal.aborted) stop.interrupt();
      if (!terminal.attended) status = exitStatusOf(view) || status;
    }
  }
  if (recentRuns(service, id).length > 0) {
    terminal.err.line(toned("quiet", `Continue this chat with: agentcore chat --continue ${id}`));
  }
  return stop.signal.aborted ? EXIT.interrupted : status;
}

/** The function gives the next task, or nothing at the end of the input or at Ctrl-C. */
function readerOf(terminal: Terminal, signal: AbortSignal, prompt?: ChatPrompt): () => Promise<string | undefined> {
  if (prompt) return () => prompt.read();
  if (terminal.attended) return () => terminal.ask("> ", signal);
  const lines = inputLines();
  const aborted = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
  return () => Promise.race([lines.next().then(({ value }) => value?.trim()), aborted]);
}

async function* inputLines(): AsyncGenerator<string, undefined> {
  let unread = new Uint8Array();
  for await (const chunk of Deno.stdin.readable) {
    unread = await new Blob([unread, chunk]).bytes();
    for (let end; (end = unread.indexOf(NEWLINE)) >= 0; unread = unread.subarray(end + 1)) {
      yield decodeText(unread.subarray(0, end), "the task");
    }
    checkSize(unread.length, "the task");
  }
  yield decodeText(unread, "the task");
}
