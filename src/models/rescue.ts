import { isObject, type JsonObject, parseJson } from "../base/json.ts";
import type { Reply, ToolCall, ToolSpec } from "../protocol/conversation.ts";
import { toolCall } from "./model.ts";

/** Where a call may begin: a JSON object or a list of them, `<function=NAME>` or `<invoke name="NAME">`. */
const START = /(?:\[\s*)?\{\s*"|<(function|invoke)(?:=| name=")([\w.-]+)"?>/g;
const PARAMETER = /<parameter(?:=| name=")([\w.-]+)"?>\n?([^]*?)\n?<\/parameter>/g;

/** What is left around calls that were taken out. CALL stands where one was. */
const CALL = "\0";
const WRAPPING = /<\/?(?:tool_calls?|function_calls?)>|\[TOOL_CALLS\]|<\|python_tag\|>|```\w*\s*\0[\s\0]*```|\0/g;

const ARGUMENT_KEYS = ["arguments", "parameters", "args", "input"];
const CALL_KEYS = ["name", "tool", "id", "type", ...ARGUMENT_KEYS];

/** Takes out of a text the calls that were written into it, provided that they are whole and name offered tools. */
export function rescueCalls(text: string, tools: ToolSpec[]): Pick<Reply, "text" | "calls"> {
  const calls: ToolCall[] = [];
  const starts = new RegExp(START);
  let rest = "";
  let position = 0;
  for (let start = starts.exec(text); start; start = starts.exec(text)) {
    const [opening, element, name] = start;
    const end = element ? elementEnd(text, start.index, element) : jsonEnd(text, start.index);
    if (end === undefined) break;
    const found = name
      ? callInXml(name, text.slice(start.index + opening.length, text.lastIndexOf("</", end - 1)), tools)
      : callsInJson(parseJson(text.slice(start.index, end)), tools);
    starts.lastIndex = end;
    if (found.length === 0) continue;
    calls.push(...found);
    rest += text.slice(position, start.index) + CALL;
    position = end;
  }
  if (calls.length === 0) return { text, calls };
  return { text: (rest + text.slice(position)).replace(WRAPPING, "").trim(), calls };
}

function elementEnd(text: string, start: number, element: string): number | undefined {
  const closing = text.indexOf(`</${element}>`, start);
  return closing < 0 ? undefined : closing + `</${element}>`.length;
}

function jsonEnd(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (inString && character === "\\") index++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && --depth === 0) return index + 1;
  }
  return undefined;
}

function callsInJson(value: unknown, tools: ToolSpec[]): ToolCall[] {
  const list = isObject(value) ? value.tool_calls ?? [value] : value;
  if (!Array.isArray(list)) return [];
  const calls = list.map((item) => isObject(item) ? callInObject(item, tools) : undefined);
  return calls.every((call) => call !== undefined) ? calls : [];
}

function callInObject(object: JsonObject, tools: ToolSpec[]): ToolCall | undefined {
  const call = isObject(object.function) ? object.function : object;
  const tool = tools.find(({ name }) => name === (call.name ?? call.tool));
  const key = ARGUMENT_KEYS.find((key) => key in call);
  // Any other key, such as a description, shows that this is data about the tool.
  if (!tool || !key || !Object.keys(call).every((key) => CALL_KEYS.includes(key))) return undefined;
  return toolCall(tool.name, call[key]);
}

function callInXml(name: string, body: string, tools: ToolSpec[]): ToolCall[] {
  const tool = tools.find((tool) => tool.name === name);
  if (!tool) return [];
  const parameters = [...body.matchAll(PARAMETER)];
  if (parameters.length === 0) return [toolCall(name, body)];
  const args = parameters.map((
    [, key = "", text = ""],
  ) => [key, takesText(tool, key) ? text : parseJson(text) ?? text]);
  return [toolCall(name, Object.fromEntries(args))];
}

/** XML has no types, so only the schema can tell the text "42" from the number. */
function takesText({ parameters: { properties } }: ToolSpec, key: string): boolean {
  const property = isObject(properties) ? properties[key] : undefined;
  return isObject(property) && property.type === "string";
}
