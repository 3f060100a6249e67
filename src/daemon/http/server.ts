import { InputError } from "../../protocol/errors.ts";
import type { Daemon } from "../part.ts";

export interface HttpServer {
  port: number;
  finished: Promise<void>;
}

/** Serves on the loopback address until the daemon stops. Port 0 takes any free port. */
export function serveHttp(daemon: Daemon, options: { port: number }): HttpServer {
  try {
    const server = Deno.serve(
      { hostname: "127.0.0.1", port: options.port, signal: daemon.signal, onListen() {} },
      async () => Response.json(await daemon.health()),
    );
    return { port: server.addr.port, finished: server.finished };
  } catch (error) {
    if (!(error instanceof Deno.errors.AddrInUse)) throw error;
    throw new InputError(`Cannot listen on port ${options.port}: it is in use. Choose another with --port.`);
  }
}
