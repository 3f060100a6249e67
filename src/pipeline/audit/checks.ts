/** The deterministic half of the audit. */
import { relative } from "node:path";
import { ToolError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import { oneLine } from "../../base/text.ts";
import type { EventOf, FileChange, NodeResult } from "../../protocol/events.ts";
import { type CallKey, keys, type StepKey } from "../../protocol/keys.ts";
import { type Check, isToolNode, type PlanNode } from "../../protocol/plan.ts";
import { callTool, describeError } from "../../run/gate/gate.ts";
import type { Run } from "../../run/run.ts";
import { type RecordedSpan, spansIn } from "../../run/spans.ts";
import { shell } from "../../tools/shell/tools.ts";
import { fillArgs, type Referent, wholeOutput } from "../execute/references.ts";
import type { NodeResults } from "../execute/run_graph.ts";

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 10;

export type CheckResult = EventOf<"check.finished">;

/** The spans in which the run's nodes wrote, those that a fork took over included. */
export function workSpans(run: Run): RecordedSpan[] {
  return spansIn(run.steps.entries).filter((span) => !span.revert);
}

/** Runs the checks of `nodes`. */
export async function runChecks(
  run: Run,
  round: number,
  results: NodeResults,
  nodes: PlanNode[] = run.planned.plan.nodes,
): Promise<CheckResult[]> {
  const spans = workSpans(run);
  const written = { spans, files: lazy(() => run.spans.files(spans)) };
  const repair = [...results.values()].findLast(({ node }) => !nodes.some(({ id }) => id === node));
  const checked: CheckResult[] = [];
  async function record(
    key: StepKey<"check.finished">,
    what: Pick<CheckResult, "node" | "check">,
    find: () => Promise<string[]>,
  ): Promise<void> {
    checked.push(await run.steps.step(key, async () => ({ type: "check.finished", ...what, findings: await find() })));
  }

  const calls = run.steps.ofType("tool.finished");
  const overruled = run.policy.checksAreInferred && calls.some((call) => call.edits);
  // What a tool was to print cannot be made good by a repair's saying it.
  const printed = calls.filter((call) => repair && call.node === repair.node && call.outcome === "done");
  for (const node of overruled ? [] : nodes) {
    const result = results.get(node.id) as NodeResult;
    if (result.status !== "done" && !repair) continue;
    const outputs = [result, ...isToolNode(node) ? printed : repair ? [repair] : []];
    for (const [index, check] of node.checks.entries()) {
      const key = keys.check(round, `${node.id}/${index}`);
      const subject = { key: keys.checkCall(key), outputs, results, written };
      await record(key, { node: node.id, check }, () => findingsOf(run, check, subject));
    }
  }
  return checked;
}

interface WrittenFiles {
  spans: RecordedSpan[];
  files(): Promise<FileChange[]>;
}

interface CheckSubject {
  key: CallKey;
  /** The node's output, and those of the repair which stands in for it. */
  outputs: Referent[];
  results: NodeResults;
  written: WrittenFiles;
}

async function findingsOf(run: Run, check: Check, subject: CheckSubject): Promise<string[]> {
  const { key, results } = subject;
  const fill = (text: string): string => String(fillArgs(run, results, { text }).text);
  try {
    if ("file" in check) {
      const problem = await fileProblem(run, fill(check.file), subject.written);
      return problem ? [`${check.file} ${problem}.`] : [];
    }
    if ("contains" in check) {
      const found = subject.outputs.some((result) => wholeOutput(result).includes(fill(check.contains)));
      return found ? [] : [`The output of ${subject.outputs[0]?.node} does not contain "${check.contains}".`];
    }
    const result = await callTool(run, {
      key,
      tool: shell.name,
      args: { command: check.command },
      fill: (args) => fillArgs(run, results, args, shell),
      generated: !run.policy.handWritten,
      timeoutMs: run.nodeTimeoutMs(),
    });
    if (result.outcome === "done") return [];
    return [`The check \`${oneLine(check.command, 200)}\` failed: ${describeError(run, result) || "it was skipped"}`];
  } catch (error) {
    if (error instanceof ToolError) return [error.message];
    throw error;
  }
}

async function fileProblem(run: Run, path: string, written: WrittenFiles): Promise<string | undefined> {
  const workspace = await run.workspace();
  const real = await workspace.resolve(path, "read");
  const info = await Deno.stat(real).catch(() => undefined);
  if (!info) return "does not exist";
  if (!info.isFile) return "is not a file";
  if (info.size === 0) return "is empty";
  if ((await written.files()).some((file) => file.path === relative(workspace.root, real))) return undefined;
  // Snapshots see no change in a file that was written again with the same content.
  const touchedAt = info.mtime?.getTime() ?? 0;
  const touched = written.spans.some(({ opened, closed, untilMs = closed.at }) =>
    touchedAt >= opened.at - CLOCK_SLACK_MS && touchedAt <= untilMs + CLOCK_SLACK_MS
  );
  return touched ? undefined : "was there before, and this run did not write it";
}
