import type { Settings } from "../../config/settings.ts";
import { builtInTools } from "../registry.ts";
import type { Tool } from "../tool.ts";

/** The two by which a model reaches tools that it is not shown. */
export const [FIND_TOOLS, CALL_TOOL] = ["find_tools", "call_tool"];

/** Also those that these settings leave out. */
export function everyBuiltIn(settings: Settings): Map<string, Tool> {
  return builtInTools({ ...settings, search: { provider: "searxng", url: "" } });
}

export function isReserved(name: string, settings: Settings): boolean {
  return name === FIND_TOOLS || name === CALL_TOOL || everyBuiltIn(settings).has(name);
}
