/** One call of a created tool's code, in a process of its own. A test and a real call differ only in their sandbox. */
import { Buffer } from "node:buffer";
import type { Args } from "../protocol/conversation.ts";
import { ToolError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { runProgram } from "../tools/command.ts";
import type { ToolContext } from "../tools/tool.ts";

const MAX_RESULT_MB = 10;
const MARK = "\nresult: ";

/** What the tool logs goes to stderr. The exit ends any timer that it left. */
const caller = (args: Args): string => `
const [print, exit, stringify] = [console.log, Deno.exit, JSON.stringify];
console.log = console.info = console.debug = console.error;
const { default: tool } = await import("./tool.ts");
if (typeof tool !== "function") throw new Error("The code must export a function as its default");
const result = stringify(await tool(JSON.parse(${JSON.stringify(JSON.stringify(args))})), (_key, value) => {
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error("The result holds " + value);
  return value;
});
if (result === undefined) throw new Error("The function returned nothing");
print(${JSON.stringify(MARK)} + result);
exit(0);
`;

/** Returns the function's result. Throws `ToolError` if there is none. */
export async function callCode(code: string, args: Args, context: ToolContext): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  function stdout(bytes: Uint8Array): void {
    if ((size += bytes.length) <= MAX_RESULT_MB * 2 ** 20) chunks.push(Buffer.from(bytes));
  }
  const program = { language: "typescript", code: caller(args), files: { "tool.ts": code } } as const;
  await runProgram(program, undefined, { ...context, secrets: {}, stdout });
  if (size > MAX_RESULT_MB * 2 ** 20) throw new ToolError(`The result is over ${MAX_RESULT_MB} MB`);
  const result = parseJson(Buffer.concat(chunks).toString().split(MARK).slice(1).at(-1) ?? "");
  if (result === undefined) throw new ToolError("The code exited before it returned a result");
  return result;
}

export function outputOf(result: unknown): string {
  return typeof result === "string" ? result : JSON.stringify(result);
}
