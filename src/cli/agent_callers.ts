/** The two ways to talk to a packaged agent: as text, and as the protocol's own lines. */
import { InputError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { Lines, LongLineError } from "../base/lines.ts";
import { count, oneLine } from "../base/text.ts";
import { untilAborted } from "../base/wait.ts";
import { type AgentLine, type AgentMessage, HostLine } from "../protocol/agent_lines.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Caller } from "../service/agents.ts";
import { toned } from "./output.ts";
import type { Terminal } from "./terminal.ts";

export interface AgentConsole extends Caller {
  /** Returns whether a script should take a run that is done for a failure. */
  end(view: RunView): boolean;
}

const WRONG_LINE = 'A line must be {"type":"message","content":"…","message_id":"…"} or {"type":"shutdown"}.';

/** Responses go to standard output, and all else to standard error. */
export function textCaller(terminal: Terminal, id: string): AgentConsole {
  const { out, err, attended } = terminal;
  const read = attended ? (signal: AbortSignal) => terminal.ask("> ", signal) : lineReader();
  let [sent, errors] = [0, 0];
  return {
    async next(signal) {
      if (out.readerIsGone) return undefined;
      let content;
      while ((content = await read(signal)) === "");
      return content === undefined || content === "/exit" ? undefined : { content, message_id: String(++sent) };
    },
    hear(line) {
      if (line.type === "response") out.line(line.content);
      if (line.type === "activity") err.line(toned("quiet", `  ${oneLine(`${line.tool}: ${line.description}`, 300)}`));
      if (line.type === "error") err.line(toned("bad", `${id}: `), line.error);
      if (line.type === "ready" && attended) err.line(toned("quiet", `${id} is ready. End with /exit or Ctrl-D.`));
      if (line.type === "error") errors++;
    },
    end() {
      if (errors === 0 || attended) return false;
      err.line(toned("bad", `${id} reported ${count(errors, "error")}.`));
      return true;
    },
  };
}

export function jsonCaller({ out }: Terminal): AgentConsole {
  const read = lineReader();
  const say = (line: AgentLine): void => out.json(line, { compact: true });
  let unanswered: AgentMessage | undefined;
  return {
    async next(signal) {
      for (let text; !out.readerIsGone && (text = await read(signal)) !== undefined;) {
        const json = parseJson(text) as { message_id?: unknown } | undefined;
        const { data: line } = HostLine.safeParse(json);
        if (line?.type === "shutdown") return undefined;
        if (line) return unanswered = { content: line.content, message_id: line.message_id ?? crypto.randomUUID() };
        const id = json?.message_id;
        say({ type: "error", error: WRONG_LINE, message_id: typeof id === "string" ? id : null });
      }
    },
    hear(line) {
      if (line.type === "ready") return say(line);
      const message_id = line.message_id ?? unanswered?.message_id ?? null;
      if (line.type !== "activity" && message_id === unanswered?.message_id) unanswered = undefined;
      say({ ...line, message_id });
    },
    end({ stop }) {
      if (stop?.error) say({ type: "error", error: stop.error, message_id: unanswered?.message_id ?? null });
      return false;
    },
  };
}

/** The function gives the next line of standard input, or nothing at its end or once the signal aborts. */
function lineReader(): (signal: AbortSignal) => Promise<string | undefined> {
  const lines = inputLines();
  return async (signal) => {
    try {
      return signal.aborted ? undefined : (await untilAborted(lines.next(), signal)).value;
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  };
}

async function* inputLines(): AsyncGenerator<string, undefined> {
  const lines = new Lines();
  try {
    for await (const bytes of Deno.stdin.readable) yield* lines.push(bytes);
    yield* lines.end();
  } catch (error) {
    throw error instanceof LongLineError ? new InputError(`Cannot read the input: ${error.message}.`) : error;
  }
}
