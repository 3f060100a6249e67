/** The `webhooks` key of config.yaml. */
import * as z from "zod";
import { Host, HttpUrl, Seconds, Text, Usd, Word } from "./fields.ts";

const WebhookSource = z.object({
  task: Text,
  /** The delivery says what to do. `task` is then for those that do not. */
  accept_task: z.boolean(),
  // The ending is what makes the redactor hide the value.
  secret: Text.regex(/^(\w+_)?SECRET$/, "must be the name of a variable that ends in _SECRET, not its value"),
  require_signature: z.boolean(),
  user: Text,
  project: Text,
  workspace: Text,
  tools: z.array(Text),
  allow: z.array(Text),
  network: z.array(Host),
  read_only: z.boolean(),
  budget: Usd,
  timeout: Seconds,
  auto_respond: z.boolean(),
  reply_url: HttpUrl,
}).partial().refine((source) => source.task || source.accept_task, "must have a task, or accept_task: true");
export type WebhookSource = z.infer<typeof WebhookSource>;

export const Webhooks = z.object({
  /** Short for sources that have `accept_task` and nothing else. */
  allowed_sources: z.array(Word),
  sources: z.record(Word, WebhookSource),
  auto_respond: z.boolean(),
  /** Names under which a tunnel or a container reaches the daemon. They open no other route. */
  hosts: z.array(Text.toLowerCase().regex(/^[\w.-]+$/, "must be a host's name, with no scheme or port")),
}).partial();
export type Webhooks = z.infer<typeof Webhooks>;
