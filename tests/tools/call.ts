import { openWorkspace } from "../../src/workspace/workspace.ts";
import { testSettings } from "../support/settings.ts";

/** The part of a context that a call gets when a person wrote it in a plan. */
export const AS_PLAN = { outputChars: Infinity, knowledgeOf: () => ({}), record() {}, markUntrusted() {} };

/** Calls a tool as the gate would: arguments through its schema, and what it wrote joined to what it returned. */
export async function call(tool, args, context = {}) {
  const written = [];
  const returned = await tool.run(tool.parameters.parse(args), {
    settings: testSettings(),
    signal: new AbortController().signal,
    timeoutMs: 20_000,
    outputChars: Infinity,
    stdout: (bytes) => written.push(bytes),
    ...AS_PLAN,
    ...context,
  });
  return await new Blob(written).text() + (returned ?? "");
}

/** The part of a context that puts a tool in `folder`, where .agentcore stands for our own data. */
export async function inFolder(folder) {
  return { workspace: await openWorkspace(folder.path, { home: folder.join(".agentcore") }) };
}
