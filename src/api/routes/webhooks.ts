import * as z from "zod";
import { isObject } from "../../base/json.ts";
import { checkSize } from "../../base/text_file.ts";
import { Count } from "../../service/inputs.ts";
import type { Service } from "../../service/service.ts";
import * as webhooks from "../../service/webhooks.ts";
import { HttpError, inField } from "../errors.ts";
import { type ApiRoute, route } from "../route.ts";
import { hasSecret, isSigned } from "../signature.ts";
import { waitForStop, WaitSeconds } from "../wait.ts";

/** Senders commonly give up after 30 seconds. */
const RESPOND_SECONDS = 25;
const MAX_ID_CHARS = 200;
const TASK_FIELDS = ["task", "message", "goal", "prompt", "text"];
const ID_HEADERS = ["x-delivery-id", "idempotency-key", "x-github-delivery"];

type Fields = Record<string, unknown>;

export const WEBHOOK_ROUTES: ApiRoute[] = [
  route({
    method: "POST",
    path: "/api/v1/webhooks/inbound",
    name: "receiveWebhook",
    summary: "Start a run from another program",
    description: "Send the secret as X-Webhook-Secret, or the body's HMAC-SHA256 as X-Webhook-Signature. The body is " +
      "any text, and reaches the model as untrusted data. As JSON or a form it may give source, delivery_id and, " +
      "where the source's settings accept one, task.",
    access: "secret",
    query: z.looseObject({
      source: z.string().optional().describe("One of the sources in config.yaml."),
      wait: WaitSeconds.optional().describe("Seconds to wait for the result."),
    }),
    payload: z.looseObject({ source: z.string(), delivery_id: z.string(), task: z.string() }).partial(),
    statuses: { 200: "The run has stopped.", 202: "The run goes on." },
    result: webhooks.WebhookResult.extend({ duplicate: z.boolean() }),
    async handle(call) {
      const { request, service, query } = call;
      const bytes = await request.bytes();
      const payload = new TextDecoder().decode(bytes);
      const fields = await fieldsOf(request, payload);
      const name = query.source ?? request.headers.get("x-webhook-source") ?? textOf(fields.source);
      const source = verifiedSource(service, name, request, bytes);
      call.countRequest(`source ${source.name}`);

      const id = idOf(request, fields);
      const task = await taskOf(source, fields);
      const signed = isSigned(request, bytes, webhooks.secretOf(service, source)!);
      const { run, duplicate } = await webhooks.receiveDelivery(service, source, { id, signed, task, payload });
      const responds = source.auto_respond ?? source.reply_url === undefined;
      const stopped = await waitForStop(call, run, query.wait ?? (responds ? RESPOND_SECONDS : 0));
      const result = webhooks.resultOfDelivery(service, { source: source.name, id: id ?? null, run });
      return Response.json({ ...result, duplicate }, { status: stopped ? 200 : 202 });
    },
  }),
  route({
    method: "GET",
    path: "/api/v1/webhooks/deliveries",
    name: "listDeliveries",
    summary: "List the latest webhooks, and whether their results were posted",
    access: "owner",
    query: z.object({ limit: Count.max(500).default(50) }),
    result: z.array(z.object({
      source: z.string(),
      delivery_id: z.string().nullable(),
      run: z.string(),
      received_at: z.string(),
      reply: z.enum(["pending", "sent", "failed"]).nullable(),
      tries: z.number(),
      error: z.string().nullable(),
    })),
    handle: ({ service, query }) =>
      webhooks.deliveriesOf(service).list(query.limit).map(({ source, id, run, at, reply, tries, error }) => (
        { source, delivery_id: id, run, received_at: new Date(at).toISOString(), reply, tries, error }
      )),
  }),
];

/** The secret is checked first, so that only one who has it learns which sources there are. */
function verifiedSource(
  service: Service,
  name: string | undefined,
  request: Request,
  body: Uint8Array,
): webhooks.NamedSource {
  const sources = webhooks.allSources(service);
  const source = name === undefined && sources.length === 1 ? sources[0] : sources.find((one) => one.name === name);
  const secret = webhooks.secretOf(service, source);
  if (!secret || !isSigned(request, body, secret) && (source?.require_signature || !hasSecret(request, secret))) {
    throw new HttpError(
      401,
      `Send the source's secret (by default ${webhooks.SECRET_VARIABLE}, which the daemon must have) as ` +
        "X-Webhook-Secret or, where a signature is required, the body's HMAC-SHA256 as X-Webhook-Signature.",
    );
  }
  if (source) return source;
  if (name === undefined && sources.length > 0) throw new HttpError(400, "Name the source: ?source=NAME.", "source");
  throw new HttpError(403, "This source is not allowed. Add it to webhooks.allowed_sources in config.yaml.", "source");
}

/** Zapier sends a form unless it is told otherwise, and curl calls JSON a form. */
async function fieldsOf({ headers }: Request, payload: string): Promise<Fields> {
  try {
    const data = JSON.parse(payload);
    return isObject(data) ? data : {};
  } catch {
    const type = headers.get("content-type") ?? "";
    if (/\bjson\b/i.test(type) && payload) throw new HttpError(400, "The body is not JSON, as its Content-Type says.");
    // Any other text is a payload with no fields.
    return await new Response(payload, { headers: { "content-type": type } }).formData()
      .then(Object.fromEntries, () => ({}));
  }
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() || undefined;
}

/** An id in the body is preferred to a header, because the signature covers the body. */
function idOf({ headers }: Request, { delivery_id: given }: Fields): string | undefined {
  const id = Number.isSafeInteger(given) ? String(given) : textOf(given);
  const chosen = id ?? ID_HEADERS.map((name) => textOf(headers.get(name))).find(Boolean);
  if (given && !id || chosen && (chosen.length > MAX_ID_CHARS || /\p{C}/u.test(chosen))) {
    throw new HttpError(400, `A delivery's id must be text of at most ${MAX_ID_CHARS} characters.`, "delivery_id");
  }
  return chosen;
}

async function taskOf(source: webhooks.NamedSource, fields: Fields): Promise<string> {
  const sent = source.accept_task ? TASK_FIELDS.map((name) => textOf(fields[name])).find(Boolean) : undefined;
  const task = sent ?? source.task;
  if (!task) throw new HttpError(400, 'Say what to do, as in { "task": "Summarise this order" }.', "task");
  await inField("task", () => checkSize(new Blob([task]).size, "the task"));
  return task;
}
