/** One odd tool must not break a task. It is adapted to the provider, or else left out with a notice. */
import { messageOf } from "../base/errors.ts";
import type { ToolSpec } from "../protocol/conversation.ts";
import { type Completion, type Model, ModelError, type ModelInfo, type ModelRequest } from "./model.ts";
import { type PortableSchema, portableSchema } from "./tool_schema.ts";

const TOOL_NAME = /^[\w-]{1,64}$/;
/** How providers point at a tool in a complaint: by its name, or by its place in the list. */
const BY_NAME = /(?:schema for (?:function|tool)) \W?([\w-]+)/i;
const BY_PLACE = /.*(?:\btools|function_declarations)[.[](\d+)/;

/** The tools that were left out, for each model that a run has opened. So the user is told once. */
const leftOut = new WeakMap<ModelInfo, Set<string>>();

interface PortableTools {
  specs: ToolSpec[];
  schemas: Map<string, PortableSchema>;
  /** Why each of the other tools cannot be sent. */
  faults: Map<string, string>;
}

/** A conversation sends the same tools with every turn. */
const adapted = new WeakMap<ToolSpec[], PortableTools>();

export function withPortableTools(model: Model): Model {
  const { info } = model;
  const omitted = leftOut.get(info) ?? new Set();
  leftOut.set(info, omitted);

  async function complete(request: ModelRequest): Promise<Completion> {
    function leaveOut(name: string, reason: string): void {
      omitted.add(name);
      request.onProgress?.({ type: "notice", message: `The tool ${name} is left out. ${reason}` });
    }

    const { specs, schemas, faults } = adapted.getOrInsertComputed(request.tools, adapt);
    for (const [name, reason] of faults) if (!omitted.has(name)) leaveOut(name, reason);
    const tools = omitted.size === 0 ? specs : specs.filter(({ name }) => !omitted.has(name));

    try {
      const { reply, usage } = await model.complete({ ...request, tools });
      const calls = reply.calls.map((call) => ({
        ...call,
        args: schemas.get(call.name)?.restore(call.args) ?? call.args,
      }));
      return { reply: { ...reply, calls }, usage };
    } catch (error) {
      const refused = refusedTool(error, tools);
      if (!refused) throw error;
      leaveOut(refused.name, messageOf(error).replace(/\)\. [^)]*$/, ")."));
      return await complete(request);
    }
  }

  return { info, complete };
}

function adapt(tools: ToolSpec[]): PortableTools {
  const result: PortableTools = { specs: [], schemas: new Map(), faults: new Map() };
  for (const tool of tools) {
    try {
      if (!TOOL_NAME.test(tool.name)) throw new Error("Its name must be 1 to 64 letters, digits, _ or -.");
      const portable = portableSchema(tool.parameters);
      result.schemas.set(tool.name, portable);
      result.specs.push({ ...tool, description: tool.description.toWellFormed(), parameters: portable.schema });
    } catch (error) {
      result.faults.set(tool.name, messageOf(error));
    }
  }
  return result;
}

function refusedTool(error: unknown, tools: ToolSpec[]): ToolSpec | undefined {
  if (!(error instanceof ModelError && error.failure === "unusable" && error.options.rejected)) return undefined;
  const named = BY_NAME.exec(error.message)?.[1];
  return tools.find(({ name }) => name === named) ?? tools[Number(BY_PLACE.exec(error.message)?.[1])];
}
