/** Fills `{{id}}` and `{{id.file}}` with what other nodes made. */
import { decode, type NotTextError } from "../../base/decode.ts";
import { DeniedError, ToolError } from "../../base/errors.ts";
import { withoutLastNewline } from "../../base/text.ts";
import type { Args } from "../../protocol/conversation.ts";
import type { NodeResult } from "../../protocol/events.ts";
import { REFERENCE } from "../../protocol/plan.ts";
import type { Run } from "../../run/run.ts";
import { markUntrusted } from "../../run/untrusted.ts";
import { bindShellData } from "../../tools/shell/shell_data.ts";
import type { Tool } from "../../tools/tool.ts";
import { inspect } from "../../workspace/paths.ts";
import type { NodeResults } from "./run_graph.ts";

export type Referent = Pick<NodeResult, "output" | "file" | "untrusted"> & { node?: string };

/** The arguments are copied several times on their way to a tool, so this keeps a call under 300 MB of memory. */
const MAX_FILLED_MB = 16;

/** Data between tool nodes is never altered: not cut, not redacted, and in a shell command never run. */
export function fillArgs(run: Run, results: NodeResults, args: Args, tool?: Tool): Args {
  const wholeValueOf = lookUp(run, results, (result) => textOfWhole(run, result), wholeSize);
  const valueOf: ValueOfMatch = (match) => {
    const { node, incomplete } = results.get(match[1] ?? "") ?? {};
    if (!incomplete) return wholeValueOf(match);
    throw new DeniedError(`The output of ${node} ${incomplete}, so it is not passed on. Rewind to that node.`);
  };
  const fill = (value: unknown): unknown => {
    if (typeof value === "string") return replace(value, valueOf);
    if (Array.isArray(value)) return value.map(fill);
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, fill(inner)]));
  };
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => {
      const isScript = name === tool?.shellArgument && typeof value === "string";
      return [name, isScript ? bindShellData(value, REFERENCE, valueOf) : fill(value)];
    }),
  );
}

export function fillPrompt(run: Run, results: NodeResults, prompt: string): string {
  const textOf = ({ output, untrusted }: Referent): string =>
    untrusted ? markUntrusted(withoutLastNewline(output)) : withoutLastNewline(output);
  return replace(prompt, lookUp(run, results, textOf, ({ output }) => output.length));
}

export function wholeOutput({ node, output, file }: Referent): string {
  if (!file) return output;
  let text: string | NotTextError;
  try {
    text = decode(Deno.readFileSync(file), { keepUtf8Mark: true });
  } catch {
    throw new ToolError(`The output of ${node} is no longer kept. Rewind to that node to make it again.`);
  }
  if (typeof text === "string") return text;
  throw new ToolError(`The output of ${node} is not text. Use {{${node}.file}}. As a file, ${text.message}.`);
}

/** Nodes that refer to the same large output share one copy of it. */
const lastRead = new WeakMap<Run, { result: Referent; text: string }>();

function textOfWhole(run: Run, result: Referent): string {
  if (lastRead.get(run)?.result !== result) {
    lastRead.set(run, { result, text: withoutLastNewline(wholeOutput(result)) });
  }
  return lastRead.get(run)!.text;
}

function wholeSize({ output, file }: Referent): number {
  return file ? inspect(file)?.size ?? 0 : output.length;
}

type ValueOfMatch = (match: (string | undefined)[]) => string | undefined;

function replace(text: string, valueOf: ValueOfMatch): string {
  return text.replace(REFERENCE, (whole, id, file) => valueOf([whole, id, file]) ?? whole);
}

function lookUp(
  run: Run,
  results: NodeResults,
  textOf: (result: Referent) => string,
  sizeOf: (result: Referent) => number,
): ValueOfMatch {
  let filled = 0;
  return ([, id = "", asFile]) => {
    const value = run.task.values?.[id];
    // An earlier answer may have been made from untrusted text.
    const result: Referent | false = results.get(id) ??
      (typeof value === "string" && { node: id, output: value, untrusted: id.startsWith("previous") });
    if (!result) return undefined;
    if (asFile) return result.file ?? run.storeText(`${id}.txt`, result.output);
    filled += sizeOf(result);
    if (filled <= MAX_FILLED_MB * 2 ** 20) return textOf(result);
    throw new DeniedError(
      `The references here come to more than the limit of ${MAX_FILLED_MB} MB. Use {{${id}.file}}, which is a path.`,
    );
  };
}
