/** The tools, as data to show to a user. */
import { isCreated } from "../created_tools/definition.ts";
import { signatureOf, specOf } from "../tools/spec.ts";
import type { Tool } from "../tools/tool.ts";
import type { Service } from "./service.ts";

export interface ToolListing {
  /** Such as `read_file(path)`. It says so if the tool is a created one. */
  heading: string;
  data: ReturnType<typeof specOf> & Pick<Tool, "effect"> & { created?: boolean };
}

export async function listTools({ tools, loadTools }: Service): Promise<ToolListing[]> {
  await loadTools();
  return [...tools.values()].map(listingOf);
}

export function listingOf(tool: Tool): ToolListing {
  const created = isCreated(tool);
  return {
    heading: signatureOf(tool) + (created ? " (created)" : ""),
    data: { ...specOf(tool), effect: tool.effect, ...created && { created } },
  };
}
