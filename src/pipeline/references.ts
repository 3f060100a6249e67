/** Fills `{{id}}` and `{{id.file}}` with what other nodes made. */
import { dirname } from "node:path";
import type { Args } from "../protocol/conversation.ts";
import { DeniedError, ToolError } from "../protocol/errors.ts";
import { REFERENCE } from "../protocol/plan.ts";
import { withoutLastNewline } from "../protocol/text.ts";
import type { Results } from "./execute.ts";
import type { NodeResult } from "./execution.ts";
import { referencesIn } from "./graph.ts";
import { markUntrusted } from "./prompts.ts";
import type { Run } from "./run.ts";
import { bindShellData } from "./shell/shell_data.ts";

export type Referent = Pick<NodeResult, "output" | "file" | "untrusted"> & { node?: string };

/** Data between tool nodes is never altered: not cut, not redacted, and in a shell command never run. */
export function fillArgs(run: Run, results: Results, tool: string, args: Args): Args {
  const partial = referencesIn(args).map((id) => results.get(id)).find((result) => result?.incomplete);
  if (partial) {
    throw new DeniedError(
      `The output of ${partial.node} ${partial.incomplete}, so it is not passed on. Rewind to that node.`,
    );
  }
  const valueOf = lookUp(run, results, (result) => withoutLastNewline(wholeOutput(result)));
  const fill = (value: unknown): unknown => {
    if (typeof value === "string") return replace(value, valueOf);
    if (Array.isArray(value)) return value.map(fill);
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, fill(inner)]));
  };
  if (tool !== "shell" || typeof args.command !== "string") return fill(args) as Args;
  const { command, ...rest } = args;
  return { command: bindShellData(command, REFERENCE, valueOf), ...fill(rest) as Args };
}

export function fillPrompt(run: Run, results: Results, prompt: string): string {
  const textOf = ({ output, untrusted }: Referent): string =>
    untrusted ? markUntrusted(withoutLastNewline(output)) : withoutLastNewline(output);
  return replace(prompt, lookUp(run, results, textOf));
}

export function wholeOutput({ node, output, file }: Referent): string {
  if (!file) return output;
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(Deno.readFileSync(file));
  } catch (error) {
    if (error instanceof TypeError) throw new ToolError(`The output of ${node} is not text. Use {{${node}.file}}.`);
    throw new ToolError(`The output of ${node} is no longer kept. Rewind to that node to make it again.`);
  }
}

type Lookup = (match: (string | undefined)[]) => string | undefined;

function replace(text: string, valueOf: Lookup): string {
  return text.replace(REFERENCE, (whole, id, file) => valueOf([whole, id, file]) ?? whole);
}

function lookUp(run: Run, results: Results, textOf: (result: Referent) => string): Lookup {
  return ([, id = "", asFile]) => {
    const value = run.steps.started.request.values?.[id];
    // An earlier answer may have been made from a stranger's text.
    const result: Referent | false = results.get(id) ??
      (typeof value === "string" && { node: id, output: value, untrusted: id === "previous" });
    if (!result) return undefined;
    return asFile ? result.file ?? storeText(run, `${id}.txt`, result.output) : textOf(result);
  };
}

/** Puts text where the run's tools can read it. The file appears whole, since a parallel node may be reading it. */
export function storeText(run: Run, name: string, text: string): string {
  const path = run.storedFile(name);
  Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  Deno.writeTextFileSync(`${path}.new`, text, { mode: 0o600 });
  Deno.renameSync(`${path}.new`, path);
  return path;
}
