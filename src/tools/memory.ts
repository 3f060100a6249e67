import type { Tool } from "./tool.ts";

export type Memory = unknown;

export const memoryTools: Tool[] = [];
