/** Healing of a failed tool node: classify the failure, recall a fix or ask for one, back off, and learn what worked. */
import * as z from "zod";
import { hasMask } from "../../config/redact.ts";
import { lessonOfFix, secrecyOf } from "../../memory/of_run.ts";
import { editArgs } from "../../protocol/approval.ts";
import { Args } from "../../protocol/conversation.ts";
import type { EventOf } from "../../protocol/events.ts";
import type { ToolNode } from "../../protocol/plan.ts";
import { titleOf } from "../../protocol/run_view.ts";
import { oneLine, paragraphs } from "../../protocol/text.ts";
import type { FailedCall, Fix } from "../../store/fixes.ts";
import { SECRECY } from "../../store/memories.ts";
import { isTainted, passGate, type ToolResult } from "../../tools/gate.ts";
import { hasSideEffect, signatureOf } from "../../tools/registry.ts";
import { askModel, modelIfUp, readJson, userMessage } from "../ask_model.ts";
import type { Results } from "../execute.ts";
import { type Execution, isUsersOwn } from "../execution.ts";
import { referencesIn } from "../graph.ts";
import { askIfAttended } from "../optional_card.ts";
import { markUntrusted, PROMPTS } from "../prompts.ts";
import { type Attempt, errorOf } from "../tool_node.ts";
import { categoryOf, signatureOfError } from "./failure_kind.ts";

/** Waiting helps only a failure of the network. Changed arguments can be tried at once. */
const BACK_OFF_MS = [1000, 5000, 15_000];

interface Failed {
  attempt: Attempt;
  result: ToolResult;
}

interface Case extends Failed {
  /** How often this node has been healed already. */
  heals: number;
  results: Results;
}

type Found = EventOf<"fix.found">;

/** Denied permissions and bad settings are for a person to put right. */
export function isFinal(result: ToolResult): boolean {
  return ["security", "config"].includes(categoryOf(result));
}

/** Returns what to try next, if anything. */
export async function heal(
  execution: Execution,
  node: ToolNode,
  failed: Case,
): Promise<Fix & { cleared?: boolean } | undefined> {
  const { run } = execution;
  const { attempt, result } = failed;
  if (isFinal(result)) return undefined;
  const found = await run.steps.step(`${attempt.key}/fix`, () => findFix(execution, node, failed));
  if (!found.args) return undefined;

  let { args } = found;
  const tool = run.core.tools.get(node.tool);
  const harmless = found.source === "retry" && tool !== undefined && !hasSideEffect(tool, args);
  const asks = isUsersOwn(execution.planned) && !harmless;
  if (asks) {
    const card = { kind: "fix", tool: node.tool, args, error: errorOf(execution, result) } as const;
    const answer = await askIfAttended(run, { id: `${attempt.key}/fix/approval`, node: node.id, card });
    if (answer?.decision !== "approve") return undefined;
    args = editArgs(args, answer.args);
  }

  const how =
    { none: "", retry: "trying again", memory: "trying a remembered fix", model: "trying a fix" }[found.source];
  const reason = `${oneLine(result.error ?? "", 100)} (${categoryOf(result)}): ${how}`;
  const granted = await run.retries.take(`${attempt.key}/heal`, { node: node.id, kind: "heal", reason }, async () => {
    if (found.source === "retry") await run.core.clock.sleep(BACK_OFF_MS[failed.heals] ?? 0, run.signal);
    return true;
  });
  if (!granted || found.install && !await install(execution, node, attempt, found.install)) return undefined;
  return { args, install: found.install, cleared: asks && referencesIn(args).length === 0 };
}

export async function learn({ run }: Execution, node: ToolNode, first: Failed, { args, install }: Fix): Promise<void> {
  if (JSON.stringify(args) === JSON.stringify(node.args) && !install) return;
  await run.steps.step(`${first.attempt.key}/learned`, () => {
    const fix = run.core.redactor.value({ args, install });
    const usable = !hasMask(JSON.stringify(fix));
    if (usable) {
      const failure = failureOf({ run }, node, first);
      const text = lessonOfFix(titleOf(run.view), failure, fix);
      // A lesson that may hold a stranger's words is put before no planner.
      const secrecy = isTainted(run.steps) || run.view.request.delegated
        ? SECRECY.person
        : secrecyOf(run.isLocalOnly());
      run.core.store.fixes.remember(failure, fix, { text, secrecy, run: run.view.id, at: run.core.clock.now() });
    }
    return { type: "notice", node: node.id, text: `The fix worked${usable ? ", and is remembered" : ""}.` };
  });
}

function failureOf({ run }: Pick<Execution, "run">, node: ToolNode, { attempt, result }: Failed): FailedCall {
  const { user, workspace } = run.view;
  const redacted = run.core.redactor.value({ result, args: attempt.args });
  const error = signatureOfError(redacted.result);
  return { user, workspace, category: categoryOf(result), tool: node.tool, error, args: redacted.args };
}

async function findFix(execution: Execution, node: ToolNode, failed: Case): Promise<Found> {
  const { run, planned } = execution;
  const none = { type: "fix.found", node: node.id, source: "none" } as const;
  if (!run.retries.left || planned.origin === "rule") return none;
  if (categoryOf(failed.result) === "network") return { ...none, source: "retry", args: failed.attempt.args };
  // Nobody is there to approve a change to the user's own plan, so asking a model for one would be money lost.
  if (isUsersOwn(planned) && !run.control.attended) return none;

  const known = run.core.store.fixes.recall(failureOf(execution, node, failed));
  const showable = known.filter(({ secrecy }) => secrecy <= secrecyOf(run.isLocalOnly()));
  // Its arguments will reach the auditor, so a local-only fix is for local-only runs.
  const exact = known.find((one) => one.exact && (one.secrecy !== SECRECY.local || showable.includes(one)));
  if (exact && failed.heals === 0) return { ...none, source: "memory", ...exact.fix };
  // A fix would run with the project's secrets, and so could show them to the model that wrote it.
  if (planned.grant.secrets.length > 0 || run.view.request.mock || !await modelIfUp(run, "worker")) return none;

  const fix = await askForFix(execution, node, failed, showable);
  const changes = fix?.args && (fix.install || JSON.stringify(fix.args) !== JSON.stringify(failed.attempt.args));
  if (
    !fix?.args || !changes ||
    !referencesIn(fix.args).every((id) => node.needs.includes(id) || id in (run.view.request.values ?? {}))
  ) return none;
  return { ...none, source: "model", args: fix.args, install: fix.install ?? undefined };
}

const Suggestion = z.object({ args: Args.nullable(), install: Args.nullish() });

async function askForFix(
  execution: Execution,
  node: ToolNode,
  { attempt, result, heals, results }: Case,
  known: { failed: Args; fix: Fix }[],
): Promise<z.infer<typeof Suggestion> | undefined> {
  const { run } = execution;
  const tool = run.core.tools.get(node.tool);
  const error = errorOf(execution, result);
  const untrusted = result.untrusted || node.needs.some((id) => results.get(id)?.untrusted);
  const text = paragraphs(
    `Goal: ${titleOf(run.view)}`,
    run.steps.peek<EventOf<"workspace.surveyed">>("survey")?.text,
    tool && `Tool: ${signatureOf(tool)}: ${tool.description}`,
    `Arguments: ${JSON.stringify(attempt.args)}`,
    `Error: ${untrusted ? markUntrusted(error) : error}`,
    ...known.map(({ failed, fix }) =>
      `Before, ${JSON.stringify(failed)} had this error, and ${JSON.stringify(fix)} fixed it.`
    ),
  );
  const role = execution.hard || heals > 0 ? "worker" : "cheap";
  const messages = [userMessage(run, text)];
  const key = `${attempt.key}/fix/model`;
  return readJson(
    await askModel(run, { key, role, stage: "execute", node: node.id, system: PROMPTS.heal, messages }),
    Suggestion,
  );
}

/** The plan did not show these packages, so they get a card of their own, where there is someone to answer it. */
async function install({ run, gate }: Execution, node: ToolNode, attempt: Attempt, args: Args): Promise<boolean> {
  const call = { key: `${attempt.key}/install`, node: node.id, tool: "install_packages", args, generated: true };
  const result = await run.steps.step(call.key, async (): Promise<ToolResult> => {
    const { allow, ceiling } = run.view.request;
    const answerable = run.control.attended || allow?.includes(call.tool) ||
      await run.steps.recall(`${call.key}/approval`);
    if (answerable && !ceiling) return passGate(gate, { ...call, widens: true, timeoutMs: run.nodeTimeoutMs() });
    return { type: "tool.finished", node: node.id, tool: call.tool, outcome: "skipped", ms: 0, output: "" };
  });
  return result.outcome === "done";
}
