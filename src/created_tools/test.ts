/**
 * Runs a tool's tests on a copy of the workspace, with no network. What a test expects never enters the sandbox: the
 * code can only give a result, and the verdict is made out here.
 */
import { isDeepStrictEqual } from "node:util";
import { openTemporarySandbox } from "../../sandbox/temporary.ts";
import { ToolError } from "../base/errors.ts";
import { clip } from "../base/text.ts";
import { canCopy, copyWorkspace } from "../workspace/copy.ts";
import type { ToolContext } from "../tools/tool.ts";
import { callCode, outputOf } from "./call.ts";
import type { Definition } from "./definition.ts";

const TEST_MS = 10_000;
const STDERR_CHARS = 100_000;
const SHOWN_CHARS = 300;

/** Throws `ToolError` at the first test that fails. */
export async function runTests({ code, tests }: Definition, context: ToolContext): Promise<void> {
  const { settings, signal, workspace: { root } } = context;
  const home = await Deno.realPath(settings.home);
  const { backend } = await context.sandbox();
  const place = { write: true, home, hostEnv: settings.env, settings: { ...settings.sandbox, backend } };
  await using sandbox = await openTemporarySandbox(place, home, signal);
  if (canCopy(root, home)) copyWorkspace(root, home, sandbox.workspace);
  // Its hints name flags, and no flag widens a test's sandbox.
  const silent = Promise.resolve({ ...sandbox, explain: () => Promise.resolve(undefined) });

  const deadline = performance.now() + context.timeoutMs;
  for (const [index, test] of tests.entries()) {
    const timeoutMs = Math.max(1, Math.min(TEST_MS, deadline - performance.now()));
    const fault = await faultOf(code, test, { ...context, timeoutMs, sandbox: () => silent });
    if (fault) throw new ToolError(`Test ${index + 1}, with ${shown(test.args)}, ${fault}`);
  }
}

async function faultOf(
  code: string,
  { args, expect }: Definition["tests"][number],
  context: ToolContext,
): Promise<string | undefined> {
  const decoder = new TextDecoder();
  let tail = "";
  const stderr = (bytes: Uint8Array): void => void (tail = (tail + decoder.decode(bytes)).slice(-STDERR_CHARS));
  try {
    const result = await callCode(code, args, { ...context, stderr });
    // Through JSON, as the result came, so that -0 is 0.
    if (isDeepStrictEqual(result, JSON.parse(JSON.stringify(expect))) || outputOf(result) === expect) return undefined;
    return `gave ${shown(result)} where it expects ${shown(expect)}`;
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    const thrown = tail.match(/^error: .*/gm)?.at(-1)?.replace(/^error: (Uncaught (\(in promise\) )?)?/, "");
    const offline = /\bfetch\(/.test(code) ? " (a test has no network)" : "";
    return `failed: ${clip(thrown ?? `${error.message}\n${tail}`.trim(), SHOWN_CHARS)}${offline}`;
  }
}

function shown(value: unknown): string {
  return clip(JSON.stringify(value), SHOWN_CHARS);
}
