/** The MCP server of `mcp serve`. It works on its own runs, so it needs no daemon. */
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { messageOf } from "../base/errors.ts";
import { noteWriteFailure } from "../base/terminal_text.ts";
import type { RunRequest } from "../protocol/request.ts";
import { createRun, drive } from "../service/runs.ts";
import type { Service } from "../service/service.ts";
import { createServer } from "./server.ts";

/** Returns when the client has gone or `signal` has aborted. Runs that were under way are left interrupted. */
export async function serveOnStdio(
  service: Service,
  base: RunRequest,
  options: { signal: AbortSignal; onError(message: string): void },
): Promise<void> {
  const gone = new AbortController();
  const signal = AbortSignal.any([options.signal, gone.signal]);
  const report = (error: unknown): void => options.onError(messageOf(error));
  const working = new Set<Promise<unknown>>();

  function submit(request: RunRequest): Promise<string> {
    signal.throwIfAborted();
    const created = createRun(service, request);
    const work = created.then((id) => drive(service, id, { attended: false, signal })).catch(report);
    working.add(work);
    work.then(() => working.delete(work));
    return created;
  }

  class Wire extends StdioServerTransport {
    override async send(...message: Parameters<StdioServerTransport["send"]>): Promise<void> {
      try {
        await super.send(...message);
      } catch (error) {
        if (!(error instanceof Error && "code" in error)) throw error;
        noteWriteFailure(Deno.stdout, error);
        gone.abort();
      }
    }

    override close(): Promise<void> {
      gone.abort();
      return super.close();
    }
  }
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const server = serveStdio(() => createServer({ service, base, submit }), { transport: new Wire(), onerror: report });
  if (!signal.aborted) await stopped;
  await Promise.all(working);
  await server.close();
}
