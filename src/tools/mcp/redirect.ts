/** The loopback address that the browser is sent to at the end of a login. */
import { InputError, messageOf } from "../../base/errors.ts";

const WAIT_MINUTES = 10;

interface Redirect extends AsyncDisposable {
  url: string;
  port: number;
  /** Only a request that carries this is taken for the answer, since any web page can call a loopback port. */
  state: string;
  answer(signal: AbortSignal): Promise<{ authorizationCode: string; iss?: string }>;
}

export function listenForRedirect(wantedPort: number): Redirect {
  const state = crypto.randomUUID();
  const arrival = Promise.withResolvers<URLSearchParams | undefined>();
  const server = listen(wantedPort, (request) => {
    const { searchParams } = new URL(request.url);
    if (searchParams.get("state") !== state) return new Response("This is not the login under way.", { status: 400 });
    arrival.resolve(searchParams);
    return new Response("You can close this page, and go back to agentcore.");
  });
  const { port } = server.addr;
  return {
    url: `http://127.0.0.1:${port}/callback`,
    port,
    state,
    async answer(signal) {
      signal.throwIfAborted();
      const stop = AbortSignal.any([signal, AbortSignal.timeout(WAIT_MINUTES * 60_000)]);
      stop.addEventListener("abort", () => arrival.resolve(undefined));
      const query = await arrival.promise;
      if (!query) throw new Error(`the login was not finished within ${WAIT_MINUTES} minutes`);
      const authorizationCode = query.get("code");
      if (authorizationCode) return { authorizationCode, iss: query.get("iss") ?? undefined };
      throw new Error(`the login was refused (${query.get("error") ?? "no reason was given"})`);
    },
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

function listen(port: number, handler: (request: Request) => Response): Deno.HttpServer<Deno.NetAddr> {
  try {
    return Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, handler);
  } catch (error) {
    throw new InputError(`Cannot listen on port ${port} for the login: ${messageOf(error)}. Give another with --port.`);
  }
}
