/** Stored definitions as tools. */
import { ForbiddenError, InputError, ToolError } from "../base/errors.ts";
import { Args } from "../protocol/conversation.ts";
import { callCode, outputOf } from "./call.ts";
import type { CreatedTool, Definition } from "./definition.ts";
import { checkSchema, strictParametersOf } from "./schema.ts";
import { ToolStore } from "./store.ts";

/** A damaged file costs only its own tool. */
export function createdTools(home: string, creator: string): CreatedTool[] {
  const store = new ToolStore(home, creator);
  return store.names().flatMap((name) => {
    try {
      return [toolOf(store.read(name), creator)];
    } catch (error) {
      if (error instanceof InputError || error instanceof ToolError) return [];
      throw error;
    }
  });
}

/** For a replay, which calls nothing: the tool may be gone, or another may have its name. */
export function recordedCreatedTool(name: string, creator: string): CreatedTool {
  return { ...toolOf({ name, description: name, parameters: {}, code: "" }, creator), parameters: Args };
}

export function toolOf(
  { name, description, parameters, code }: Omit<Definition, "tests">,
  creator: string,
): CreatedTool {
  const schema = checkSchema(parameters);
  return {
    name,
    description,
    creator,
    parameters: strictParametersOf(schema),
    jsonSchema: schema,
    source: "earlier runs",
    effect: "execute",
    refusal: ({ view }) => view.user === creator ? undefined : new ForbiddenError(`${name} is another user's tool.`),
    async run(args, context) {
      return outputOf(await callCode(code, args, context));
    },
  };
}
