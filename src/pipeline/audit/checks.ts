/** The deterministic half of the audit. */
import { basename, relative, resolve } from "node:path";
import { ToolError } from "../../protocol/errors.ts";
import type { EventOf, FileChange } from "../../protocol/events.ts";
import { lazy } from "../../protocol/lazy.ts";
import { type Check, isToolNode } from "../../protocol/plan.ts";
import { oneLine } from "../../protocol/text.ts";
import { passGate } from "../../tools/gate.ts";
import type { Results } from "../execute.ts";
import { type Execution, isUsersOwn, type NodeResult } from "../execution.ts";
import { fillArgs, type Referent, wholeOutput } from "../references.ts";
import { type RecordedSpan, spansIn } from "../spans.ts";
import { errorOf } from "../tool_node.ts";
import { filesClaimed } from "./claims.ts";

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 10;

export type CheckResult = EventOf<"check.finished">;

/** The spans in which the run's nodes wrote, those that a fork took over included. */
export function workSpans({ run }: Execution): RecordedSpan[] {
  return spansIn(run.steps.entries).filter((span) => !span.revert);
}

export async function runChecks(execution: Execution, round: number, results: Results): Promise<CheckResult[]> {
  const { run, planned } = execution;
  const spans = workSpans(execution);
  const written = { spans, files: lazy(() => run.spans.files(spans)) };
  const repair = [...results.values()].findLast(({ node }) => !planned.plan.nodes.some(({ id }) => id === node));
  const checked: CheckResult[] = [];
  const record = async (name: string, what: Partial<CheckResult>, find: () => Promise<string[]>): Promise<void> => {
    const key = `audit/${round}/check/${name}`;
    checked.push(await run.steps.step(key, async () => ({ type: "check.finished", ...what, findings: await find() })));
  };

  const calls = run.steps.entries.flatMap((entry) => entry.type === "tool.finished" ? [entry] : []);
  // A direct task's checks are only read from its words, and a person's edit on a card says more.
  const overruled = planned.origin === "direct" && calls.some((call) => call.edits);
  // What a tool was to print cannot be made good by a repair's saying it.
  const printed = calls.filter((call) => repair && call.node === repair.node && call.outcome === "done");

  for (const node of overruled ? [] : planned.plan.nodes) {
    const result = results.get(node.id) as NodeResult;
    if (result.status !== "done" && !repair) continue;
    const outputs = [result, ...isToolNode(node) ? printed : repair ? [repair] : []];
    for (const [index, check] of node.checks.entries()) {
      const name = `${node.id}/${index}`;
      const subject = { key: `audit/${round}/check/${name}/call`, outputs, results, written };
      await record(name, { node: node.id, check }, () => findingsOf(execution, check, subject));
    }
  }
  await run.spans.leave(undefined);

  // Only a model's prose makes claims, and only a false one counts as a check.
  const speakers = repair ? [repair.node] : planned.plan.nodes.filter((node) => !isToolNode(node)).map(({ id }) => id);
  const claimed = speakers.flatMap((id) => filesClaimed(results.get(id)?.output ?? ""));
  if (claimed.length > 0) await record("claims", {}, () => falseClaims(execution, claimed, written));
  return checked.filter(({ check, findings }) => check !== undefined || findings.length > 0);
}

interface Written {
  spans: RecordedSpan[];
  files(): Promise<FileChange[]>;
}

interface Subject {
  key: string;
  /** The node's output, and those of the repair which stands in for it. */
  outputs: Referent[];
  results: Results;
  written: Written;
}

async function findingsOf(execution: Execution, check: Check, subject: Subject): Promise<string[]> {
  const { run, gate, planned } = execution;
  const { key, results } = subject;
  const fill = (text: string): string => String(fillArgs(run, results, "", { text }).text);
  try {
    if ("file" in check) {
      const problem = await fileProblem(execution, fill(check.file), subject.written);
      return problem ? [`${check.file} ${problem}.`] : [];
    }
    if ("contains" in check) {
      const found = subject.outputs.some((result) => wholeOutput(result).includes(fill(check.contains)));
      return found ? [] : [`The output of ${subject.outputs[0]?.node} does not contain "${check.contains}".`];
    }
    const result = await run.steps.step(key, () =>
      passGate(gate, {
        key,
        tool: "shell",
        args: { command: check.command },
        fill: (args) => fillArgs(run, results, "shell", args),
        generated: !isUsersOwn(planned),
        timeoutMs: run.nodeTimeoutMs(),
      }));
    if (result.outcome === "done") return [];
    return [`The check \`${oneLine(check.command, 200)}\` failed: ${errorOf(execution, result) || "it was skipped"}`];
  } catch (error) {
    if (error instanceof ToolError) return [error.message];
    throw error;
  }
}

async function fileProblem({ gate }: Execution, path: string, written: Written): Promise<string | undefined> {
  const workspace = await gate.workspace();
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

async function falseClaims(execution: Execution, claimed: string[], written: Written): Promise<string[]> {
  const findings: string[] = [];
  for (const path of new Set(claimed)) {
    const changed = (await written.files()).some((file) =>
      file.change !== "deleted" &&
      (path.includes("/")
        ? resolve(execution.run.view.workspace, file.path).endsWith(resolve("/", path))
        : basename(file.path) === path)
    );
    const problem = !changed && await fileProblem(execution, path, written).catch(() => "is outside the workspace");
    if (problem) findings.push(`The answer says that ${path} was written, but it ${problem}.`);
  }
  return findings;
}
