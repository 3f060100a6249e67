/** A model call as a step: routed, fitted to the window, paid for, and recorded. */
import type * as z from "zod";
import type { Role } from "../config/settings.ts";
import { parseJson } from "../models/json.ts";
import { equip } from "../models/equip.ts";
import { type Model, ModelError, type ModelProgress } from "../models/model.ts";
import { holdBackUsd, NO_MODEL } from "../models/router.ts";
import type { Message, ToolSpec } from "../protocol/conversation.ts";
import type { Account } from "../protocol/cost.ts";
import { InputError } from "../protocol/errors.ts";
import type { EventOf, Stage } from "../protocol/events.ts";
import { isToolNode } from "../protocol/plan.ts";
import { formatDuration } from "../protocol/text.ts";
import { fitMessages } from "./conversation/context.ts";
import type { ModelWish, Run } from "./run.ts";

export type ModelResult = EventOf<"model.finished">;

export interface Question extends ModelWish {
  key: string;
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
  /** Time already used out of the node's limit. */
  spentMs?: number;
}

/** Text is redacted once, here, as it enters a conversation. */
export function userMessage(run: Run, text: string): Message {
  return { role: "user", text: run.core.redactor.text(text) };
}

/** A model's failure is part of the result. Only a reached budget, an abort or wrong settings are thrown. */
export function askModel(run: Run, question: Question): Promise<ModelResult> {
  const said = question.messages.map((message) => [message.role, message.text]);
  const fingerprint = run.fingerprint([question.system, said]);
  return run.steps.step(question.key, () => complete(run, question), fingerprint);
}

export async function requireModel(run: Run, role: Role, wish?: ModelWish): Promise<Model> {
  const model = await run.model(role, wish);
  if (!model) throw new InputError(NO_MODEL);
  return model;
}

async function complete(run: Run, question: Question): Promise<ModelResult> {
  const { node, system, examples = [], tools = [], schema, maxTokens, sample } = question;
  const { clock } = run.core;
  const startedAt = clock.now();
  const limitMs = run.nodeTimeoutMs();
  const deadline = AbortSignal.timeout(Math.max(1, Math.ceil(limitMs - (question.spentMs ?? 0))));
  const live = { text: run.live("text", node), thinking: run.live("thinking", node) };
  let spec: string = question.role;
  const finished = (outcome: Partial<ModelResult>): ModelResult => (
    { type: "model.finished", node, model: spec, ms: clock.now() - startedAt, ...outcome }
  );

  function onProgress(progress: ModelProgress): void {
    if ("text" in progress) live[progress.type]?.push(progress.text);
    else noteProgress(run, spec, progress, node);
  }

  try {
    const model = await requireModel(run, question.role, question);
    spec = model.info.spec;
    const messages = [...examples, ...fitMessages({ system, tools, messages: question.messages }, model.info, run)];
    const equipped = equip(model, await accountFor(run, question, model.info.local), clock, run.view.request);
    await run.steps.append({ type: "model.started", node, model: spec });
    const signal = AbortSignal.any([run.signal, deadline]);
    const { reply } = await equipped.complete({
      system,
      messages,
      tools,
      schema,
      maxTokens,
      sample,
      signal,
      onProgress,
    });
    return finished({ reply });
  } catch (error) {
    run.signal.throwIfAborted();
    if (deadline.aborted) return finished({ error: `${spec} ran past the time limit of ${formatDuration(limitMs)}.` });
    if (!(error instanceof ModelError)) throw error;
    const badInput = error.failure === "settings" || error.failure === "unreachable";
    return finished({ error: error.message, badInput: badInput || undefined });
  } finally {
    live.text?.end();
    live.thinking?.end();
  }
}

/** Says why a model keeps the user waiting. */
export function noteProgress(run: Run, spec: string, progress: ModelProgress, node?: string): void {
  if (progress.type === "loading") void run.notice(`Loading ${spec}…`, node);
  if (progress.type !== "retry") return;
  void run.notice(`${progress.reason} Trying again in ${formatDuration(progress.delayMs)}.`, node);
}

export async function accountFor(
  run: Run,
  { stage, node }: Pick<Question, "stage" | "node">,
  local: boolean,
): Promise<Account> {
  const { id, user, project } = run.view;
  const { per_day: dayUsd, per_month: monthUsd } = run.core.settings.budget;
  const payers = [run];
  for (let parent = run.control.parent; parent; parent = parent.control.parent) payers.push(parent);
  const root = payers.at(-1) ?? run;
  const auditor = stage !== "audit" && !local && wantsAuditor(root) && await root.model("auditor");
  const { per_day: userDayUsd, per_month: userMonthUsd } = run.core.userOf(user)?.budget ?? {};
  const caps = {
    runs: payers.map((payer) => ({ run: payer.view.id, usd: payer.budgetUsd() })),
    dayUsd,
    monthUsd,
    userDayUsd,
    userMonthUsd,
    holdBackUsd: auditor ? holdBackUsd(auditor) : 0,
    final: run.view.request.agent !== undefined,
  };
  return run.core.store.ledger.account({
    run: id,
    user,
    project,
    stage,
    node,
    ancestors: run.view.request.delegated?.ancestors,
  }, caps);
}

/** Tool calls that the user wrote or pinned are audited by their checks alone, unless the user asks for more. */
export function wantsAuditor({ view: { request, planned, nodes } }: Run): boolean {
  if (request.audit === false || request.mock) return false;
  if (request.verify || !planned) return true;
  return planned.origin === "planner" && !request.pinned || [...nodes.values()].some(({ node }) => !isToolNode(node));
}

/** The JSON object in a reply, if it has the shape. A fence or a sentence around it does no harm. */
export function readJson<T>({ reply }: Pick<ModelResult, "reply">, shape: z.ZodType<T>): T | undefined {
  if (!reply || reply.cutOff) return undefined;
  return shape.safeParse(parseJson(reply.text.slice(reply.text.indexOf("{"), reply.text.lastIndexOf("}") + 1))).data;
}

/** Whether failed work of the cheap model goes to the worker instead. */
export function moveUp(
  run: Run,
  key: string,
  failure: { node?: string; error: string; badInput?: boolean },
  permitted: () => Promise<boolean> | boolean = () => true,
): Promise<boolean> {
  return run.retries.take(key, { node: failure.node, kind: "move-up", reason: failure.error }, async () => {
    const [cheap, worker] = await Promise.all((["cheap", "worker"] as const).map((role) => modelIfUp(run, role)));
    // A wrong key is just as wrong for the provider's larger model.
    const hopeless = failure.badInput && cheap?.info.provider === worker?.info.provider;
    return worker !== undefined && worker.info.spec !== cheap?.info.spec && !hopeless && await permitted();
  });
}

/** For callers that can do without a model whose server is down. */
export function modelIfUp(run: Run, role: Role, wish?: ModelWish): Promise<Model | undefined> {
  return run.model(role, wish).catch((error) => {
    if (error instanceof ModelError) return undefined;
    throw error;
  });
}
