/** A model call as a step: routed, fitted to the window, paid for, and recorded. */
import type * as z from "zod";
import { InputError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { formatDuration } from "../base/text.ts";
import type { Role } from "../config/settings.ts";
import { type Model, ModelError, type ModelProgress } from "../models/model.ts";
import { NO_MODEL } from "../models/router.ts";
import { wrapModel } from "../models/wrap_model.ts";
import type { Message, ToolSpec } from "../protocol/conversation.ts";
import type { ModelResult, Stage } from "../protocol/events.ts";
import { isTurn, type ModelKey } from "../protocol/keys.ts";
import type { RunView } from "../protocol/run_view.ts";
import { accountFor } from "./budget.ts";
import { fitMessages } from "./fit_messages.ts";
import { showReading } from "./reading_progress.ts";
import type { ModelRouting, Run } from "./run.ts";

export interface Question extends ModelRouting {
  key: ModelKey;
  role: Role;
  stage: Stage;
  node?: string;
  system: string;
  /** Turns that show how to answer. They go before the messages, and are never trimmed. */
  examples?: Message[];
  /** Already redacted, apart from the model's own. */
  messages: Message[];
  tools?: ToolSpec[];
  schema?: Record<string, unknown>;
  maxTokens?: number;
  sample?: number;
  /** Time already used out of the call's limit, by the other samples of a vote. */
  spentMs?: number;
  /** For a long conversation, which keeps count itself: a digest of all that is sent, and one for a replay to compare. */
  prefix?: string;
  fingerprint?: string;
}

/** Text is redacted once, here, as it enters a conversation. */
export function userMessage(run: Run, text: string): Message {
  return { role: "user", text: run.service.redactor.text(text) };
}

/** A model's failure is part of the result. Only a reached budget, an abort or wrong settings are thrown. */
export function askModel(run: Run, question: Question): Promise<ModelResult> {
  const { system, messages } = question;
  const fingerprint = question.fingerprint ?? run.fingerprint([system, messages.map(({ role, text }) => [role, text])]);
  return run.steps.step(question.key, () => complete(run, question), fingerprint);
}

export async function requireModel(run: Run, role: Role, routing?: ModelRouting): Promise<Model> {
  const model = await run.model(role, routing);
  if (!model) throw new InputError(NO_MODEL);
  return model;
}

export function failedForNoModel(view: RunView): boolean {
  return view.stop?.error === NO_MODEL;
}

async function complete(run: Run, question: Question): Promise<ModelResult> {
  const { node, system, examples = [], tools = [], schema, maxTokens, sample } = question;
  const { clock } = run.service;
  const startedAt = clock.now();
  const limitMs = run.nodeTimeoutMs();
  const deadline = AbortSignal.timeout(Math.max(1, Math.ceil(limitMs - (question.spentMs ?? 0))));
  const aside = node !== undefined && !isTurn(question.key);
  const live = { text: run.live("text", node, aside), thinking: run.live("thinking", node, aside) };
  let spec: string = question.role;
  const finished = (outcome: Partial<ModelResult>): ModelResult => (
    { type: "model.finished", node, model: spec, ms: clock.now() - startedAt, ...outcome }
  );

  let reading: Disposable | undefined;
  function onProgress(progress: ModelProgress): void {
    if (progress.type !== "loading") reading?.[Symbol.dispose]();
    if ("text" in progress) live[progress.type]?.push(progress.text);
    else noteProgress(run, spec, progress, node);
  }

  try {
    const model = await requireModel(run, question.role, question);
    spec = model.info.spec;
    const messages = [...examples, ...fitMessages({ system, tools, messages: question.messages }, model.info, run)];
    const wrapped = wrapModel(model, await accountFor(run, question, model.info.local), clock, run.options);
    await run.steps.append({ type: "model.started", node, model: spec });
    reading = showReading(run, model.info, [system, messages, tools], node);
    const signal = AbortSignal.any([run.signal, deadline]);
    const { reply } = await wrapped.complete({
      system,
      messages,
      tools,
      schema,
      maxTokens,
      sample,
      short: question.stage === "classify",
      signal,
      onProgress,
    });
    // Another model may have taken its place meanwhile.
    spec = model.info.spec;
    return finished({ reply, prefix: reply.raw && question.prefix });
  } catch (error) {
    run.signal.throwIfAborted();
    if (deadline.aborted) return finished({ error: `${spec} ran past the time limit of ${formatDuration(limitMs)}.` });
    if (!(error instanceof ModelError)) throw error;
    const badInput = error.failure === "settings" || error.failure === "unreachable";
    const problem = error.failure === "overflow" || error.failure === "empty" ? error.failure : undefined;
    return finished({ error: error.message, badInput: badInput || undefined, problem });
  } finally {
    reading?.[Symbol.dispose]();
    live.text?.end();
    live.thinking?.end();
  }
}

/** Says why a model keeps the user waiting. */
export function noteProgress(run: Run, spec: string, progress: ModelProgress, node?: string): void {
  if (progress.type === "loading") void run.notice(`Loading ${spec}…`, node);
  if (progress.type === "notice") void run.notice(progress.message, node);
  if (progress.type !== "retry") return;
  void run.notice(`${progress.reason} Trying again in ${formatDuration(progress.delayMs)}.`, node);
}

/** The JSON object in a reply, if it has the shape. A fence or a sentence around it does no harm. */
export function readJson<T>({ reply }: Pick<ModelResult, "reply">, shape: z.ZodType<T>): T | undefined {
  if (!reply || reply.cutOff) return undefined;
  return shape.safeParse(parseJson(reply.text.slice(reply.text.indexOf("{"), reply.text.lastIndexOf("}") + 1))).data;
}

/** For callers that can do without a model whose server is down. */
export function modelIfUp(run: Run, role: Role, routing?: ModelRouting): Promise<Model | undefined> {
  return run.model(role, routing).catch((error) => {
    if (error instanceof ModelError) return undefined;
    throw error;
  });
}
