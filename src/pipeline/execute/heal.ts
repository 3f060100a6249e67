/** Healing a failed tool node: tell the kind of failure, recall a fix or ask for one, back off, and learn what worked. */
import * as z from "zod";
import { oneLine, paragraphs } from "../../base/text.ts";
import { type FailedCall, type Fix, recallFixes, rememberFix } from "../../memory/fixes.ts";
import { Args, editArgs } from "../../protocol/conversation.ts";
import type { ToolResult } from "../../protocol/events.ts";
import { referencesIn } from "../../protocol/graph.ts";
import { type CallKey, keys } from "../../protocol/keys.ts";
import type { ToolNode } from "../../protocol/plan.ts";
import { titleOf } from "../../protocol/run_view.ts";
import { askIfAttended, reachesPerson } from "../../run/approvals.ts";
import { askModel, modelIfUp, readJson, userMessage } from "../../run/ask_model.ts";
import { describeError, passGate, resultOfCall } from "../../run/gate/gate.ts";
import type { Run } from "../../run/run.ts";
import { markUntrusted } from "../../run/untrusted.ts";
import { installPackages } from "../../tools/shell/tools.ts";
import { signatureOf } from "../../tools/spec.ts";
import { hasSideEffect } from "../../tools/tool.ts";
import { categoryOf, signatureOfError } from "./failure_kind.ts";
import PROMPT from "./heal.txt" with { type: "text" };
import type { NodeResults } from "./run_graph.ts";

/** Waiting helps only a failure of the network. Changed arguments can be tried at once. */
const BACK_OFF_MS = [1000, 5000, 15_000];
const HOW = { none: "", retry: "trying again", memory: "trying a remembered fix", model: "trying a fix" };

export interface FailedAttempt {
  key: CallKey;
  args: Args;
  result: ToolResult;
  /** How often the node had been healed before this attempt. */
  heals: number;
}

/** `approved` says that a person has approved these very arguments. */
export type NextAttempt = Fix & { approved?: boolean };

const Suggestion = z.object({ args: Args.nullable(), install: Args.nullish() });

/** Denied permissions and bad settings are for a person to put right. */
export function isFinal(result: ToolResult): boolean {
  return ["security", "config"].includes(categoryOf(result));
}

/** Returns what to try next, if anything. */
export async function heal(
  run: Run,
  node: ToolNode,
  results: NodeResults,
  failed: FailedAttempt,
): Promise<NextAttempt | undefined> {
  const { key, result } = failed;
  if (isFinal(result)) return undefined;
  const found = await run.steps.step(
    keys.fix(key),
    async () => ({
      type: "fix.found",
      node: node.id,
      ...await findFix(run, node, results, failed) ?? { source: "none" },
    }),
  );
  let { args } = found;
  if (!args) return undefined;

  const tool = run.service.tools.get(node.tool);
  const harmless = found.source === "retry" && tool !== undefined && !hasSideEffect(tool, args);
  const asks = run.policy.handWritten && !harmless;
  if (asks) {
    const card = { kind: "fix", tool: node.tool, args, error: describeError(run, result) } as const;
    const answer = await askIfAttended(run, { id: keys.approval(keys.fix(key)), node: node.id, card });
    if (answer?.decision !== "approve") return undefined;
    args = editArgs(args, answer.args);
  }

  const reason = `${oneLine(result.error ?? "", 100)} (${categoryOf(result)}): ${HOW[found.source]}`;
  const granted = await run.retries.take(keys.heal(key), { node: node.id, kind: "heal", reason }, async () => {
    if (found.source === "retry") await run.service.clock.sleep(BACK_OFF_MS[failed.heals] ?? 0, run.signal);
    return true;
  });
  if (!granted || (found.install && !await install(run, node, keys.install(key), found.install))) return undefined;
  return { args, install: found.install, approved: asks && referencesIn(args).length === 0 };
}

/** Remembers the fix that made the node work, for the next time that it fails as it did at `first`. */
export async function learnFix(run: Run, node: ToolNode, first: FailedAttempt, { args, install }: Fix): Promise<void> {
  if (JSON.stringify(args) === JSON.stringify(node.args) && !install) return;
  await run.steps.step(keys.learned(first.key), () => {
    const remembered = rememberFix(run, failedCallOf(run, node, first), { args, install });
    return { type: "notice", node: node.id, text: `The fix worked${remembered ? ", and is remembered" : ""}.` };
  });
}

function failedCallOf(run: Run, node: ToolNode, failed: FailedAttempt): FailedCall {
  const { user, workspace } = run.view;
  const { result, args } = run.service.redactor.value({ result: failed.result, args: failed.args });
  return {
    user,
    workspace,
    category: categoryOf(failed.result),
    tool: node.tool,
    error: signatureOfError(result),
    args,
  };
}

async function findFix(
  run: Run,
  node: ToolNode,
  results: NodeResults,
  failed: FailedAttempt,
): Promise<Fix & { source: keyof typeof HOW } | undefined> {
  const { policy } = run;
  if (!run.retries.left || !policy.heals) return undefined;
  if (categoryOf(failed.result) === "network") return { source: "retry", args: failed.args };
  // Nobody is there to approve a change to the user's own plan, so asking a model for one would be money lost.
  if (policy.handWritten && !run.control.attended) return undefined;

  const { exact, similar } = recallFixes(run, failedCallOf(run, node, failed));
  if (exact && failed.heals === 0) return { source: "memory", ...exact };

  // A fix would run with the project's secrets, and so could show them to the model that wrote it.
  if (run.planned.grant.secrets.length > 0 || !policy.consultsModels || !await modelIfUp(run, "worker")) {
    return undefined;
  }
  const { args, install } = await askForFix(run, node, results, failed, similar) ?? {};
  if (!args || (!install && JSON.stringify(args) === JSON.stringify(failed.args))) return undefined;
  const canBeFilled = referencesIn(args).every((id) => node.needs.includes(id) || id in (run.task.values ?? {}));
  return canBeFilled ? { source: "model", args, install: install ?? undefined } : undefined;
}

async function askForFix(
  run: Run,
  node: ToolNode,
  results: NodeResults,
  { key, args, result, heals }: FailedAttempt,
  similar: { failed: Args; fix: Fix }[],
): Promise<z.infer<typeof Suggestion> | undefined> {
  const tool = run.service.tools.get(node.tool);
  const error = describeError(run, result);
  const untrusted = result.untrusted || node.needs.some((id) => results.get(id)?.untrusted);
  const text = paragraphs(
    `Goal: ${run.view.request.task || titleOf(run.view)}`,
    run.steps.peek(keys.context)?.text,
    tool && `Tool: ${signatureOf(tool)}: ${tool.description}`,
    `Arguments: ${JSON.stringify(args)}`,
    `Error: ${untrusted ? markUntrusted(error) : error}`,
    ...similar.map(({ failed, fix }) =>
      `Before, ${JSON.stringify(failed)} had this error, and ${JSON.stringify(fix)} fixed it.`
    ),
  );
  const answer = await askModel(run, {
    key: keys.fixModel(key),
    role: run.isHard || heals > 0 ? "worker" : "cheap",
    stage: "execute",
    node: node.id,
    system: PROMPT,
    messages: [userMessage(run, text)],
  });
  return readJson(answer, Suggestion);
}

/** The plan did not show these packages, so they get a card of their own, where there is someone to answer it. */
async function install(run: Run, node: ToolNode, key: CallKey, args: Args): Promise<boolean> {
  const call = { key, node: node.id, tool: installPackages.name, args, generated: true };
  const result = await run.steps.step(key, async () => {
    const { allow, ceiling } = run.options;
    const answerable = reachesPerson(run) || allow?.includes(call.tool) || await run.steps.recall(keys.approval(key));
    if (!answerable || ceiling) return resultOfCall(call, { outcome: "skipped" });
    return await passGate(run, { ...call, widens: true, timeoutMs: run.nodeTimeoutMs() });
  });
  return result.outcome === "done";
}
