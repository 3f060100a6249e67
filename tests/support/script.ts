/**
 * What the fake model servers share: the script that they play, and the serving around it.
 *
 * A script is an array of turns, or a function (async or not) from a request to a turn. A request is the same for
 * every provider: { model, system, messages: [{ role, text, calls? }], tools, schema?, maxTokens, body, headers }.
 * A turn is a string, or an object with any of:
 *
 *   text, thinking
 *   calls     [{ name, args }]; args may be a string, which is sent as it is
 *   usage     { input, output, cacheRead?, cacheWrite? }, or false to report none; by default four characters a token
 *   status    answer with this HTTP error instead, with `error` as its message, and any `code` and `headers`
 *   cutOff    the output limit ends the reply, in the middle of its last call if it has any
 *   ending    "early" (the stream just closes), "error" (an error under status 200), or "stall" (it never ends)
 *   flood     an endless body of this text, repeated, under `status` or 200
 *   stop      the provider's own stop reason
 *   chunks    the provider's own stream events, in place of all the above
 */

/** A task is classified whenever there are two models. A script is asked, and sees the request, only if it has `classifies`. */
const ROUTINE = { text: '{"kind": "chore"}', usage: { input: 0, output: 0 } };
/** So is a small model's, by its kind. The answer is the script's `kind`, or else the kind that gets any program. */
const kindOf = ({ kind = "files" }) => ({ text: JSON.stringify({ kind }), usage: ROUTINE.usage });

/** Thrown by a fake to answer with an error in its service's format. */
export class Rejection extends Error {
  constructor(status, message, { code, headers, flood, fields } = {}) {
    super(message);
    Object.assign(this, { status, code, headers, flood, fields });
  }
}

export function demand(condition, message, status = 400) {
  if (!condition) throw new Rejection(status, message);
}

export function demandKnownKeys(object, keys) {
  for (const key of Object.keys(object)) demand(keys.includes(key), `${key}: Extra inputs are not permitted`);
}

/** Every object inside a schema that is itself a schema. */
export function subschemas(schema) {
  if (typeof schema !== "object" || schema === null) return [schema];
  const lists = [schema.anyOf, schema.oneOf, schema.allOf, Object.values(schema.properties ?? {})];
  const children = [...lists.flatMap((list) => list ?? []), ...(schema.items === undefined ? [] : [schema.items])];
  return [schema, ...children.flatMap(subschemas)];
}

export const countTokens = (value) => Math.ceil(JSON.stringify(value).length / 4);

/** Text in small pieces, as a stream brings it. */
export const pieces = (text) => text?.match(text.length > 2000 ? /[^]{1,500}/gu : /[^]{1,12}/gu) ?? [];

/** The arguments of a turn's call as text, cut short if the turn is cut off there. */
export function argumentText(turn, call) {
  const text = typeof call.args === "string" ? call.args : JSON.stringify(call.args ?? {});
  return turn.cutOff && call === turn.calls.at(-1) ? text.slice(0, text.length / 2) : text;
}

/**
 * Serves `handle(request, { play, stream })` on a loopback port. `errorBody` formats a rejection.
 * Disposing of the server throws if the script ran dry or threw, so that no test passes by accident.
 */
export function serveScript(script, { handle, errorBody }) {
  const requests = [];
  const faults = [];
  const closing = new AbortController();
  const closed = new Promise((resolve) => closing.signal.addEventListener("abort", () => resolve("")));

  async function nextTurn(request) {
    if (!script.classifies && request.system?.startsWith("Classify")) return ROUTINE;
    if (request.system?.startsWith("Say what the user's task")) return kindOf(script);
    const position = requests.push(request) - 1;
    try {
      const turn = Array.isArray(script) ? script[position] : await Promise.race([script(request), closed]);
      if (turn === undefined) throw new Error(`The script has no turn for request ${position + 1}`);
      return typeof turn === "string" ? { text: turn } : turn;
    } catch (error) {
      faults.push(error);
      throw new Rejection(400, error.message);
    }
  }

  async function play(request) {
    const turn = { calls: [], ...await nextTurn(request) };
    if (turn.status || turn.flood) throw new Rejection(turn.status ?? 200, turn.error ?? "Scripted failure", turn);
    const input = countTokens([request.system, request.messages, request.body.tools]);
    const output = Math.min(countTokens([turn.text, turn.thinking, turn.calls]), request.maxTokens ?? Infinity);
    return { ...turn, usage: turn.usage !== false && { input, output, cacheRead: 0, cacheWrite: 0, ...turn.usage } };
  }

  function stream(contentType, lines, stall = false) {
    let open = true;
    const body = new ReadableStream({
      async start(controller) {
        for (const line of lines) controller.enqueue(new TextEncoder().encode(line));
        if (stall) await closed;
        if (open) controller.close();
      },
      cancel: () => void (open = false),
    });
    return new Response(body, { headers: { "content-type": contentType } });
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    try {
      return await handle(request, { play, stream });
    } catch (error) {
      if (!(error instanceof Rejection) && !request.signal.aborted) faults.push(error);
      if (error.flood) return new Response(endless(error.flood), { status: error.status });
      return Response.json(errorBody(error), { status: error.status ?? 400, headers: error.headers });
    }
  });

  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    requests,
    async [Symbol.asyncDispose]() {
      closing.abort();
      await server.shutdown();
      if (faults.length > 0) throw faults[0];
    },
  };
}

function endless(text) {
  const bytes = new TextEncoder().encode(text.repeat(Math.ceil(200_000 / text.length)));
  return new ReadableStream({ pull: (controller) => controller.enqueue(bytes) });
}

/** A loopback address for a server that the test is about to start. */
export function freeUrl() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return `http://127.0.0.1:${listener.addr.port}`;
}

/** Both ends of a connection whose listener is closed. While they live, the system gives that port to nobody else. */
async function holdPort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return await Promise.all([listener.accept(), Deno.connect(listener.addr)]);
}

const held = await holdPort();

/**
 * A loopback address where nothing listens. A port that is only free will not do: another test's fake may get it next,
 * and this test's requests would then use up that fake's script.
 */
export function deadUrl() {
  return `http://127.0.0.1:${held[0].localAddr.port}`;
}
