/** Picks the aids by the model and the task. A flag goes before a setting, and that before the model's default. */
import { fileNamesIn } from "../context/file_names.ts";
import { describeImage, transcribeSpeech } from "../media/tools.ts";
import type { Aids } from "../protocol/aids.ts";
import { keys, type ModelKey } from "../protocol/keys.ts";
import { modelIfUp } from "../run/ask_model.ts";
import { staysInWorkspace } from "../run/grant.ts";
import type { Assignment, AttemptResult } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { runCode } from "../tools/code/run_code.ts";
import { shell } from "../tools/shell/tools.ts";
import { canCopy } from "../workspace/copy.ts";
import { endsInQuestion } from "./ballots.ts";

const TINY_SAMPLES = 3;

export async function chooseAids(run: Run, assignment: Assignment): Promise<Aids> {
  const { node, attempt } = assignment;
  const chosen = await run.steps.step(
    keys.aids(node.id, attempt),
    async () => ({ type: "aids.chosen", node: node.id, aids: await aidsFor(run, assignment) }),
  );
  return chosen.aids;
}

async function aidsFor(run: Run, assignment: Assignment): Promise<Aids> {
  const { options, service: { settings }, planned: { plan } } = run;
  const { node } = assignment;
  // The others feed nodes, not the user. A repair is in no plan, and stands in for the last.
  const answers = !plan.nodes.slice(0, -1).includes(node);
  const strictJson = answers && (options.strictJson ?? settings.strict_json_mode);
  const codeCheck = options.codeCheck ?? (options.codeCheckMaxIters !== undefined || settings.code_check);
  const checked = codeCheck && await canTry(run, assignment.tools);
  if (codeCheck && !checked) {
    await run.notice("Code in this answer is not checked: that needs run_code, and a small workspace.", node.id);
  }

  const info = options.aids === false ? undefined : (await modelIfUp(run, assignment.role, node))?.info;
  const way = options.aids === false ? "bare" : info?.tiny ? await methodOfTiny(run, assignment, strictJson) : "loop";
  const { tool_vote_k: lead, tool_vote_max_samples: maxSamples, tool_vote_max_model_calls: maxCalls } = settings;
  const voting = options.toolVote ?? settings.tool_vote_enabled;
  const rule = { lead, maxSamples, maxCalls };
  return {
    way,
    fallback: info?.local && !info.tiny && !strictJson && !checked ? rule : undefined,
    samples: options.selfConsistency ?? settings.self_consistency ??
      (way === "answer" && /\d/.test(node.prompt) && endsInQuestion(node.prompt) ? TINY_SAMPLES : 1),
    vote: voting ?? way === "program" ? rule : undefined,
    strictJson,
    codeChecks: checked ? options.codeCheckMaxIters ?? settings.code_check_max_iters : undefined,
    summaryLines: options.summaryLines ?? settings.summary_lines,
    keepOutput: settings.keep_raw_tool_output,
  };
}

/** A small model picks among tools badly, so it does work on files by a program, wherever one can be tried. */
async function methodOfTiny(run: Run, assignment: Assignment, strictJson: boolean): Promise<Aids["way"]> {
  const { node, tools } = assignment;
  if (tools.length === 0) return "answer";
  if (!hasFiles(run, assignment)) return endsInQuestion(node.prompt) && !node.tools ? "answer" : "loop";
  return !strictJson && await canProgram(run, assignment) ? "program" : "loop";
}

/** Whether a larger local model, whose loop has failed, is to try programs. A replay goes by its recording. */
export async function mayFallBack(run: Run, assignment: Assignment, failure: AttemptResult): Promise<boolean> {
  const { steps, view: { limits } } = run;
  const { node, attempt, role } = assignment;
  if (steps.peek(keys.taskKind(node.id, attempt))) return true;
  if (steps.replaying || !failure.failedAt || steps.resumedAfter(failure.failedAt, "failed")) return false;
  // Another method gets round neither the user's limits and refusals, nor a server's failure.
  const isLimited = (limits.steps ?? limits.modelCalls ?? limits.toolCalls) !== undefined;
  const wasRefused = steps.ofType("tool.finished").some((entry) =>
    entry.node === node.id && ["skipped", "denied"].includes(entry.outcome)
  );
  const asked = steps.taken(failure.failedAt as ModelKey);
  if (failure.final || isLimited || wasRefused || asked?.error) return false;
  // A stronger model is the better second try.
  const [own, worker] = await Promise.all([modelIfUp(run, role, node), modelIfUp(run, "worker", node)]);
  if (own?.info.spec !== worker?.info.spec || !hasFiles(run, assignment) || !await canProgram(run, assignment)) {
    return false;
  }
  await run.notice(`${failure.error} Trying it as a program instead.`, node.id);
  return true;
}

function hasFiles({ task, view }: Run, { node }: Assignment): boolean {
  return task.files.length > 0 || fileNamesIn(node.prompt).length > 0 || !Deno.readDirSync(view.workspace).next().done;
}

/** A program has no network, and cannot look at a picture or listen. */
async function canProgram(run: Run, { node, tools }: Assignment): Promise<boolean> {
  const { task: { files }, options: { allowHost }, service } = run;
  if (files.length > 0 && (tools.includes(describeImage.name) || tools.includes(transcribeSpeech.name))) return false;
  if (!staysInWorkspace(run.planned.grant, service.tools) || allowHost?.length || node.profile) return false;
  const hasPython = run.steps.peek(keys.context)?.tools.includes(shell.name) === true;
  // The helpers import what the user's list may forbid.
  return hasPython && !service.settings.sandbox.allowed_imports && await canTry(run, tools);
}

async function canTry({ view, service }: Run, tools: string[]): Promise<boolean> {
  return tools.includes(runCode.name) && canCopy(view.workspace, await Deno.realPath(service.settings.home));
}
