/** Picks the aids by the model and the task. A flag goes before a setting, and that before the model's default. */
import { join } from "node:path";
import type { Aids } from "../../protocol/aids.ts";
import { inspect } from "../../workspace/paths.ts";
import { modelIfUp } from "../ask_model.ts";
import { attemptKey, type Brief } from "../conversation/attempt.ts";
import { fileNamesIn } from "../audit/claims.ts";
import type { Execution } from "../execution.ts";
import { staysInWorkspace } from "../grant.ts";
import type { Run } from "../run.ts";
import { SOURCE_CHARS, type Survey } from "../surroundings/survey.ts";

const ABOUT_FILES = /\b(files?|(sub)?folders?|director(y|ies)|here|repo(sitory)?|attach\w+|the (tests?|logs?|code))\b/i;
/** Work that takes reading, or a tool that a program has not. */
const NOT_A_PROGRAM = /\b(summari[sz]e|explain|describe|translate|review|proofread|draft|https?:)/i;
const ASKS_FOR_A_NUMBER = /\b(how (many|much|long|old|far)|what percent\w*|calculate)\b/i;
const TEST_FILE = /(^|\/)test_[^/]*$|_test\.py$/;
const TINY_SAMPLES = 3;

export async function chooseAids(execution: Execution, brief: Brief): Promise<Aids> {
  const { node } = brief;
  const chosen = await execution.run.steps.step(
    `${attemptKey(brief)}/aids`,
    async () => ({ type: "aids.chosen", node: node.id, aids: await aidsFor(execution, brief) }),
  );
  return chosen.aids;
}

async function aidsFor(execution: Execution, brief: Brief): Promise<Aids> {
  const { run, planned: { plan } } = execution;
  const { settings } = run.core;
  const { request } = run.view;
  const { node } = brief;
  // The others feed nodes, not the user. A repair is in no plan, and stands in for the last.
  const answers = !plan.nodes.slice(0, -1).includes(node);
  const strictJson = answers && (request.strictJson ?? settings.strict_json_mode);
  const codeCheck = request.codeCheck ?? (request.codeCheckMaxIters !== undefined || settings.code_check);
  const checked = codeCheck && await canTry(run, brief.tools);
  if (codeCheck && !checked) {
    await run.notice("Code in this answer is not checked: that needs run_code, and a small workspace.", node.id);
  }

  const tiny = request.aids !== false && (await modelIfUp(run, brief.role, node))?.info.tiny === true;
  const way = request.aids === false ? "bare" : tiny ? await wayOfTiny(execution, brief, strictJson) : "loop";
  const fix = way === "program" ? fixAskedFor(execution, brief) : undefined;
  const voting = request.toolVote ?? settings.tool_vote_enabled ?? way === "program";
  const { tool_vote_k: lead, tool_vote_max_samples: maxSamples, tool_vote_max_model_calls: maxCalls } = settings;
  return {
    way,
    fix,
    samples: request.selfConsistency ?? settings.self_consistency ??
      (way === "answer" && /\d/.test(node.prompt) && isQuestion(node.prompt) ? TINY_SAMPLES : 1),
    vote: voting ? { lead: fix ? 1 : lead, maxSamples, maxCalls } : undefined,
    strictJson,
    codeChecks: checked ? request.codeCheckMaxIters ?? settings.code_check_max_iters : undefined,
    summaryLines: request.summaryLines ?? settings.summary_lines,
    keepOutput: settings.keep_raw_tool_output,
  };
}

/** A tiny model picks among tools badly, so rules pick for it. */
async function wayOfTiny(
  { run, planned }: Execution,
  { node, tools }: Brief,
  strictJson: boolean,
): Promise<Aids["way"]> {
  const { request: { files, allowHost }, workspace } = run.view;
  if (tools.length === 0) return "answer";
  if (files?.length && (tools.includes("describe_image") || tools.includes("transcribe"))) return "loop";
  if (!staysInWorkspace(planned.grant) || allowHost?.length || node.profile) return "loop";

  const isEmpty = Deno.readDirSync(workspace).next().done;
  const aboutFiles = files?.length || fileNamesIn(node.prompt).length > 0 ||
    ABOUT_FILES.test(node.prompt) && !(isQuestion(node.prompt) && isEmpty);
  if (!aboutFiles) return isQuestion(node.prompt) && !node.tools ? "answer" : "loop";

  const hasPython = run.steps.peek<Survey>("survey")?.tools.includes("shell");
  // The helpers import what the user's list may forbid.
  if (run.core.settings.sandbox.allowed_imports) return "loop";
  if (!hasPython || strictJson || NOT_A_PROGRAM.test(node.prompt)) return "loop";
  return await canTry(run, tools) ? "program" : "loop";
}

function isQuestion(prompt: string): boolean {
  return prompt.includes("?") || ASKS_FOR_A_NUMBER.test(prompt);
}

async function canTry({ view, core }: Run, tools: string[]): Promise<boolean> {
  const { canCopy } = await import("../../workspace/copy.ts");
  return tools.includes("run_code") && canCopy(view.workspace, await Deno.realPath(core.settings.home));
}

/** A task that names one Python file and its test, both short enough for the model to have been shown them whole. */
function fixAskedFor({ run, planned }: Execution, { node, tools, text }: Brief): Aids["fix"] {
  if (planned.origin !== "direct" || !tools.includes("write_file") || !/\b(fix|pass)/i.test(node.prompt)) return;
  const named = fileNamesIn(node.prompt).filter((name) => {
    const info = /^(?!.*\.\/)[^/].*\.py$/.test(name) ? inspect(join(run.view.workspace, name)) : undefined;
    return info?.isFile && info.size <= SOURCE_CHARS && text.includes(`\n${name}:\n`);
  });
  const [test, source] = [named.find((name) => TEST_FILE.test(name)), named.find((name) => !TEST_FILE.test(name))];
  return test && source && named.length === 2 ? { source, test } : undefined;
}
