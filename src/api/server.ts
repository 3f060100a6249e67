import { InputError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import type { Daemon } from "../service/daemon.ts";
import { serveReplies } from "./replies.ts";

/** Serves on the loopback address until the daemon stops. Port 0 takes any free port. */
export function serveHttp(daemon: Daemon, port: number): { port: number; finished: Promise<void> } {
  // A daemon that nobody calls never loads the routes.
  const app = lazy(async () => (await import("./app.ts")).createApp(daemon));
  const underWay = new Set<Promise<Response>>();
  const server = listen(port, daemon.signal, (request) => {
    const response = app().then(({ fetch }) => fetch(request)).finally(() => underWay.delete(response));
    underWay.add(response);
    return response;
  });
  // The store must stay open for a request that is half done, such as an undo.
  const finished = Promise.all([server.finished, serveReplies(daemon)])
    .then(async () => void await Promise.allSettled(underWay));
  return { port: server.addr.port, finished };
}

function listen(port: number, signal: AbortSignal, handler: Deno.ServeHandler): Deno.HttpServer<Deno.NetAddr> {
  try {
    return Deno.serve({ hostname: "127.0.0.1", port, signal, onListen() {} }, handler);
  } catch (error) {
    const isTaken = error instanceof Deno.errors.AddrInUse;
    if (!isTaken && !(error instanceof Deno.errors.PermissionDenied)) throw error;
    const reason = isTaken ? "it is in use" : "it is reserved for the system";
    throw new InputError(`Cannot listen on port ${port}: ${reason}. Choose another with --port.`);
  }
}
