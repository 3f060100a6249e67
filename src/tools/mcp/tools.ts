import type { Settings } from "../../config/settings.ts";
import type { Tool } from "../tool.ts";

export function mcpTools(_settings: Settings): Promise<Tool[]> {
  return Promise.resolve([]);
}
