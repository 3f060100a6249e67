/** From a definition to a stored tool. The cheap checks come first, and storing comes last. */
import { isDeepStrictEqual } from "node:util";
import { InputError, ToolError } from "../base/errors.ts";
import { count } from "../base/text.ts";
import { createRedactor } from "../config/secrets.ts";
import { CALL_TOOL, FIND_TOOLS, isAdded } from "../context/offer.ts";
import type { Run } from "../run/run.ts";
import { checkArgs, signatureOf } from "../tools/spec.ts";
import type { ToolContext, Tools } from "../tools/tool.ts";
import { webSearch } from "../tools/web/tools.ts";
import type { Definition } from "./definition.ts";
import { lintTool } from "./lint.ts";
import { checkSchema } from "./schema.ts";
import { ToolStore } from "./store.ts";
import { runTests } from "./test.ts";
import { toolOf } from "./tools.ts";

export async function create(given: Definition, context: ToolContext<Run>): Promise<string> {
  try {
    return await checkAndStore(given, context);
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    throw new ToolError(`${given.name} was not stored.\n${error.message}`, { cause: error });
  }
}

async function checkAndStore(given: Definition, context: ToolContext<Run>): Promise<string> {
  const { settings, run: { service, view: { user } } } = context;
  const { name, code } = given;
  if (isReserved(name, service.tools)) throw new ToolError("That is the name of a built-in tool. Choose another.");
  const definition = { ...given, parameters: checkSchema(given.parameters) };
  const store = new ToolStore(settings.home, user);
  if (store.has(name)) requireSame(store, definition);

  const faults = lintTool(code, settings.sandbox.allowed_imports);
  if (faults.length > 0) throw new ToolError(faults.join("\n"));
  if (!isDeepStrictEqual(createRedactor(settings).value(definition), definition)) {
    throw new ToolError("It holds what looks like a secret, and a tool is kept in plain text.");
  }
  const tool = toolOf(definition, user);
  const tests = definition.tests.map((test, index) => {
    const checked = checkArgs(tool, test.args);
    if ("problem" in checked) throw new ToolError(`Test ${index + 1} does not fit parameters. ${checked.problem}`);
    return { ...test, args: checked.args as typeof test.args };
  });
  await runTests({ ...definition, tests }, context);

  context.signal.throwIfAborted();
  if (!store.add(definition)) requireSame(store, definition);
  return `Stored ${signatureOf(tool)}, which passed ${count(tests.length, "test")}. Later runs can call it.`;
}

/** web_search is among the tools only once it is set up, which may happen later. */
function isReserved(name: string, tools: Tools): boolean {
  return [FIND_TOOLS, CALL_TOOL, webSearch.name].includes(name) || !isAdded(tools, name);
}

/** Plans and jobs rely on a tool by its name, so only a person replaces one. */
function requireSame(store: ToolStore, definition: Definition): void {
  const { name } = definition;
  try {
    if (isDeepStrictEqual(store.read(name), JSON.parse(JSON.stringify(definition)))) return;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  throw new ToolError(`The name is taken. Choose another, or ask the user to run \`agentcore tools remove ${name}\`.`);
}
