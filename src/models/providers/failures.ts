/** Turns whatever went wrong with a server into a `ModelError` that says what to do. */
import type * as z from "zod";
import { CERTIFICATE_REMEDY } from "../../base/certificates.ts";
import { messageOf } from "../../base/errors.ts";
import { isObject, JITLESS, parseJson } from "../../base/json.ts";
import { ModelError, type ModelErrorOptions, type ModelFailure } from "../model.ts";
import { type Endpoint, showUrl } from "./endpoint.ts";

/** Each server has its own words for a prompt that does not fit. */
const OVERFLOW = new RegExp(
  [
    /(prompt|input) (is )?too long|context[ _](length|window|size|overflow)|exceeds? (the )?(\w+ )?context/,
    /maximum (prompt|model|input) length|input token count.*exceeds|reduce the length of|exceeded model token limit/,
    /`inputs` tokens \+|input tokens exceed/,
  ].map(({ source }) => source).join("|"),
  "i",
);
const WINDOW = /"n_ctx": ?(\d+)|(?:maximum context length is|available context size \() ?(\d+)/;
export const NEEDS_RETENTION = /data retention/i;
const NO_CREDIT = /spend_limit_reached|insufficient_quota|credit balance/;
const TRY_LATER = "Try again later, or choose another model.";
const SHORTEN = "Shorten the task, or choose a model with a larger context window.";
const MAX_DETAIL_CHARS = 300;

/** For a response that is not a success. */
export function statusFailure(endpoint: Endpoint, { status, headers }: Response, body: string): ModelError {
  const { name, remedies } = endpoint;
  const address = showUrl(endpoint.url);
  const said = quote(endpoint, `HTTP ${status}: ${serverMessage(body)}`);
  const fail = (failure: ModelFailure, message: string): ModelError =>
    new ModelError(failure, message, { rejected: true, retryAfterMs: retryAfterMs(headers, endpoint.clock.now()) });

  // The server's words are left out here, since some quote a part of the key.
  if (status === 401) return fail("settings", `${address} refused the key for ${name}. ${remedies.key}`);
  if (status === 403) return fail("settings", `${address} denied access to ${name} (${said}). ${remedies.key}`);
  if (status === 404) return fail("settings", `${name} was not found at ${address} (${said}). ${remedies.missing}`);
  if (status < 400 || status === 405) {
    return fail(
      "settings",
      `${address} does not answer as the API of ${name} would (HTTP ${status}). Check the address.`,
    );
  }
  if (status === 402 || NO_CREDIT.test(body)) {
    return fail("settings", `The account for ${name} cannot pay (${said}). Add credit or raise its spending limit.`);
  }
  if (status === 413 || (status !== 429 && OVERFLOW.test(body))) {
    return overflowFailure(name, said, body, { rejected: true });
  }
  if (NEEDS_RETENTION.test(body)) {
    const remedy = "Turn it on for the account, or choose another model, such as anthropic/claude-opus-5-5.";
    return fail("settings", `${name} needs data retention (${said}). ${remedy}`);
  }
  if (/does not support tools|enable-auto-tool-choice|--jinja/.test(body)) {
    return fail("settings", `${name} cannot call tools (${said}). Choose a model and server that can.`);
  }
  const hint = headers.get("x-should-retry");
  if (hint ? hint === "true" : [408, 409, 429].includes(status) || status >= 500) {
    return fail("transient", `${name} is busy or failing (${said}). ${TRY_LATER}`);
  }
  return fail("unusable", `${name} rejected the request (${said}). Check the model's settings, or choose another.`);
}

/** For a `fetch` that got no response. */
export function connectionFailure(endpoint: Endpoint, error: unknown): ModelError {
  const reason = messageOf(error instanceof Error && error.cause ? error.cause : error);
  const brief = reason.replace(/ \(os error \d+\)/, "").split(": ").at(-1) ?? "";
  if (/certificate|CA file/i.test(reason)) {
    const message = `Cannot trust the certificate of ${showUrl(endpoint.url)} (${quote(endpoint, brief)}).`;
    return new ModelError("settings", `${message} ${CERTIFICATE_REMEDY}`, { rejected: true });
  }
  if (/tunnel/.test(reason)) {
    const message = `The proxy does not let ${endpoint.name} through to ${showUrl(endpoint.url)} (${
      quote(endpoint, brief)
    }).`;
    return new ModelError("unreachable", `${message} Check HTTPS_PROXY and NO_PROXY.`, { rejected: true });
  }
  // Once connected, the server may have read the request and begun to work on it.
  if (!/\(Connect\)|blocked/.test(reason)) return streamFailure(endpoint, brief);
  const message = `Cannot reach ${endpoint.name} at ${showUrl(endpoint.url)} (${quote(endpoint, brief)}).`;
  return new ModelError("unreachable", `${message} ${endpoint.remedies.unreachable}`, { rejected: true });
}

/** For a reply that began and did not end well. */
export function streamFailure(endpoint: Endpoint, error: unknown): ModelError {
  const said = quote(endpoint, messageOf(error));
  if (OVERFLOW.test(said)) return overflowFailure(endpoint.name, said, said);
  return new ModelError("transient", `The reply of ${endpoint.name} broke off (${said}). ${TRY_LATER}`);
}

/** Throws if a part of a reply is not in the form of its API, since a guess could pass for the answer. */
export function readAs<T>(shape: z.ZodType<T>, data: unknown, name: string): T {
  const parsed = shape.safeParse(data, JITLESS);
  if (parsed.success) return parsed.data;
  const place = parsed.error.issues[0]?.path.join(".") || "its outline";
  throw new ModelError(
    "unusable",
    `The reply of ${name} cannot be read: ${place} has an unknown form. Check the server.`,
  );
}

function overflowFailure(name: string, said: string, body: string, options?: ModelErrorOptions): ModelError {
  const [, field, words] = WINDOW.exec(body) ?? [];
  const contextWindow = Number(field ?? words) || undefined;
  const message = `The prompt is too long for ${name} (${said}). ${SHORTEN}`;
  return new ModelError("overflow", message, { ...options, contextWindow });
}

export function silenceFailure(endpoint: Endpoint, ms: number): ModelError {
  return new ModelError("transient", `${endpoint.name} sent nothing for ${ms / 1000} seconds. ${TRY_LATER}`);
}

function serverMessage(body: string): string {
  // Gemini puts its error in a list.
  const [parsed] = [parseJson(body)].flat();
  const error = isObject(parsed) ? parsed.error ?? parsed.detail ?? parsed : body;
  const message = isObject(error) ? error.message : error;
  return (typeof message === "string" ? message : body) || "no reason given";
}

/** A server's words on one short line, without anything secret that we sent it. */
function quote({ headers, url }: Endpoint, text: string): string {
  const sent = [...Object.values(headers).map((value) => value.replace(/^Bearer /, "")), ...url.searchParams.values()];
  const secrets = [url.password, ...sent].filter((secret) => secret.length >= 6);
  const line = secrets.reduce((text, secret) => text.replaceAll(secret, "[hidden]"), text).replace(
    /[\s\p{Cc}]+/gu,
    " ",
  );
  return line.length > MAX_DETAIL_CHARS ? `${line.slice(0, MAX_DETAIL_CHARS)}...` : line.trim().replace(/\.$/, "");
}

function retryAfterMs(headers: Headers, now: number): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const readings = [
    parseFloat(headers.get("retry-after-ms") ?? ""),
    after ? Number(after) * 1000 : NaN,
    Date.parse(after) - now,
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, ms);
}
