import { basename } from "node:path";
import { Option } from "commander";
import type { ChatPrompt } from "../../../tui/chat.ts";
import type { Stopper } from "../../../tui/screen.ts";
import { InputError, messageOf } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { checkSize, decodeText } from "../../base/text_file.ts";
import { commandIn } from "../../protocol/chat_line.ts";
import { chatRequest, folderOf, inPlaceOf, newChat, recentRuns, resolveChat } from "../../service/chat.ts";
import { ConflictError } from "../../service/errors.ts";
import { readEntries } from "../../service/history.ts";
import { modelsAtHand } from "../../service/models.ts";
import { checkAllowed } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { type OpenChat, runCommand } from "../chat/commands.ts";
import { TypedPaths } from "../chat/paths.ts";
import { suggest } from "../chat/suggest.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { toned } from "../output.ts";
import { isInteractive, presentNewRun, printOutcome } from "../present.ts";
import { addRunFlags, requestOf, type RunFlags } from "../run_flags.ts";
import { interruption, type Terminal } from "../terminal.ts";

const NEWLINE = 10;

export default function define(command: CliCommand): void {
  command.examples("chat --continue").handle(chat)
    .option("-c, --continue [id]", "go on with the latest chat, or with this one")
    .addOption(new Option("--after <run>", "begin a chat that follows up this run").conflicts("continue"));
  addRunFlags(command);
}

/** On a terminal the exit status is 0. A script gets the status of the last task or command that was not done. */
async function chat(invocation: CliInvocation<RunFlags & { continue?: string | true }>): Promise<number> {
  const { terminal, flags } = invocation;
  const service = await invocation.service();
  const request = inPlaceOf(service, requestOf(invocation));
  await checkAllowed(service, request);
  const id = flags.continue === undefined
    ? newChat()
    : resolveChat(service, flags.continue === true ? "last" : flags.continue);
  const open: OpenChat = { invocation, service, id, request, flagged: request };
  const paths = new TypedPaths(await folderOf(service, request), terminal.env.HOME);

  using stop = interruption();
  const prompt = isInteractive(terminal, flags) ? await openPrompt(service, stop, paths) : undefined;
  const earlier = recentRuns(service, id);
  if (earlier.length > 0) {
    terminal.err.line(toned("quiet", `Chat ${id} goes on from ${count(earlier.length, "task")}.`));
  }
  prompt?.recap(earlier);

  async function doTask(task: string): Promise<number> {
    const attached = paths.attachedBy(task);
    for (const file of attached) terminal.err.line(toned("quiet", `Attached ${basename(file)}`));
    const files = [...new Set([...request.files ?? [], ...attached])];
    const next = chatRequest(service, open.id, { ...open.request, task, files });
    const view = await presentNewRun(invocation, next, prompt?.draft);
    // A task that needed no model has summarised nothing, so the next one still has to.
    if (next.compact && (await readEntries(service, view.id)).some(({ type }) => type === "conversation.compacted")) {
      open.request = { ...open.request, compact: undefined };
    }
    if (view.status === "interrupted" && !stop.signal.aborted) stop.interrupt();
    return printOutcome(invocation, view);
  }

  /** A mistake in one line does not end the chat. */
  function complain(error: unknown): number {
    terminal.err.line(toned("bad", service.redactor.text(messageOf(error))));
    return error instanceof InputError && !(error instanceof ConflictError) ? EXIT.badInput : EXIT.failed;
  }

  const read = readerOf(terminal, stop.signal, prompt);
  let status: number = EXIT.done;
  for (let line; !stop.signal.aborted && !open.ended && (line = await read()) !== undefined;) {
    if (!line) continue;
    const command = commandIn(line);
    const result = await (command ? runCommand(open, command.name, command.args) : doTask(line)).catch(complain);
    if (!terminal.attended) status = result || status;
  }
  if (recentRuns(service, open.id).length > 0) {
    terminal.err.line(toned("quiet", `Continue this chat with: agentcore chat --continue ${open.id}`));
  }
  return stop.signal.aborted ? EXIT.interrupted : status;
}

async function openPrompt(service: Service, stop: Stopper, paths: TypedPaths): Promise<ChatPrompt> {
  let models: string[] = [];
  // The prompt does not wait for Ollama's list.
  void modelsAtHand(service).then((found) => models = found);
  const { ChatPrompt } = await import("../../../tui/chat.ts");
  return new ChatPrompt(service, stop, (text) => suggest(text, paths, models));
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
