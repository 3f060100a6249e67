/** From a definition to a stored tool. The cheap checks come first, and storing comes last. */
import { isDeepStrictEqual } from "node:util";
import { createRedactor } from "../../config/redact.ts";
import { InputError, ToolError } from "../../protocol/errors.ts";
import { count } from "../../protocol/text.ts";
import { lintTool } from "../lint/tool.ts";
import { checkArgs, signatureOf } from "../registry.ts";
import type { ToolContext } from "../tool.ts";
import type { Definition } from "./definition.ts";
import { isReserved } from "./reserved.ts";
import { checkSchema } from "./schema.ts";
import { ToolStore } from "./store.ts";
import { runTests } from "./test.ts";
import { toolOf } from "./tools.ts";

export async function create(given: Definition, context: ToolContext): Promise<string> {
  try {
    return await checkAndStore(given, context);
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    throw new ToolError(`${given.name} was not stored.\n${error.message}`, { cause: error });
  }
}

async function checkAndStore(given: Definition, context: ToolContext): Promise<string> {
  const { settings, host: { user } } = context;
  const { name, code } = given;
  if (isReserved(name, settings)) throw new ToolError("That is the name of a built-in tool. Choose another.");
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
